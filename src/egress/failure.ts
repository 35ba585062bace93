/** A failure whose message is safe to show to users. */
export class EgressFailure extends Error {}

/** The egress policy forbids the connection. */
export class EgressRefusal extends EgressFailure {}

const UNTRUSTED = "the TLS certificate is not signed by a trusted authority";
const CLIENT_REFUSED = "the server refused the client certificate";
const CAUSES: Record<string, string> = {
  ECONNREFUSED: "the connection was refused",
  ECONNRESET: "the connection was reset",
  EPIPE: "the connection was closed while the request was being sent",
  ETIMEDOUT: "the connection timed out",
  EHOSTUNREACH: "the host is unreachable",
  ENETUNREACH: "the network is unreachable",
  EADDRNOTAVAIL: "this machine has no address to connect from",
  EMFILE: "Hookhold has reached its limit of open files",
  ENOTFOUND: "the name was not found in DNS",
  UND_ERR_SOCKET: "the connection was closed without an answer",
  UND_ERR_HEADERS_OVERFLOW: "the response's headers are too large",
  UND_ERR_INVALID_ARG: "the request's path or one of its headers has a character that HTTP does not allow",
  ERR_TLS_CERT_ALTNAME_INVALID: "the TLS certificate is for another name",
  CERT_HAS_EXPIRED: "the TLS certificate has expired",
  CERT_NOT_YET_VALID: "the TLS certificate is not valid yet",
  DEPTH_ZERO_SELF_SIGNED_CERT: UNTRUSTED,
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: `${UNTRUSTED}, or its chain is incomplete`,
  ERR_SSL_TLSV13_ALERT_CERTIFICATE_REQUIRED: "the server wants a client certificate, and none was sent",
  ERR_SSL_TLSV1_ALERT_UNKNOWN_CA: `${CLIENT_REFUSED}, because it does not trust the issuer`,
  ERR_SSL_SSLV3_ALERT_BAD_CERTIFICATE: "the server wants a client certificate, or refused the one that was sent",
  ERR_SSL_SSLV3_ALERT_CERTIFICATE_EXPIRED: `${CLIENT_REFUSED}, because it has expired`,
  ERR_SSL_SSLV3_ALERT_CERTIFICATE_REVOKED: `${CLIENT_REFUSED}, because it was revoked`,
  ERR_SSL_SSLV3_ALERT_CERTIFICATE_UNKNOWN: CLIENT_REFUSED,
  ERR_SSL_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE: `${CLIENT_REFUSED}, which may not be meant for clients`,
  ERR_SSL_SSLV3_ALERT_HANDSHAKE_FAILURE: "the server ended the TLS handshake. It may want a client certificate",
  ERR_SSL_WRONG_VERSION_NUMBER: "the port does not speak TLS",
  ERR_SSL_PACKET_LENGTH_TOO_LONG: "the port does not speak TLS",
};

/** Whether the server's certificate was refused. */
export function isCertificateFailure(error: unknown): boolean {
  return /CERT|^UNABLE_TO_VERIFY/.test(errorCode(error));
}

export function errorCode(error: unknown): string {
  return `${(error as NodeJS.ErrnoException | undefined)?.code ?? "no error code"}`;
}

/** Describes an error by its code alone, because a library's message may quote the request or the response. */
export function describeFailure(error: unknown): string {
  if (error instanceof EgressFailure) return error.message;
  if (error instanceof Error && error.name === "HTTPParserError") return "the answer is not valid HTTP/1.1";
  if (error instanceof Error && error.name === "TimeoutError") return "the time limit passed without an answer";
  const code = errorCode(error);
  if (code === "UND_ERR_SOCKET" && (error as Error).message === "bad upgrade") {
    return "the answer is a switch of protocols that was not asked for";
  }
  const general = /CERT|SSL|TLS/.test(code) ? "the TLS handshake failed" : "the request failed";
  // OpenSSL 3.2 renamed these alerts.
  return `${CAUSES[code.replace("SSL/TLS_ALERT", "SSLV3_ALERT")] ?? general} (${code})`;
}
