// What every broker's TLS port must do. The server requires a client certificate.
import { expect, test } from "vitest";
import { makeCertificate } from "../../support/certificates.ts";
import { DELIVERED, retrying, startSinkScene } from "./scene.ts";

export const CLIENT_NAME = "gateway";

export function makeCertificates() {
  const ca = makeCertificate("Test authority", "basicConstraints=critical,CA:TRUE\nkeyUsage=keyCertSign");
  return {
    server: { ca: ca.cert, ...makeCertificate("Test server", "subjectAltName=DNS:broker.test", ca) },
    client: { ca: ca.cert, ...makeCertificate(CLIENT_NAME, "extendedKeyUsage=clientAuth", ca) },
  };
}

interface TlsTarget {
  /** With the host broker.test, and the client's certificate. */
  settings: { url: string; tls: ReturnType<typeof makeCertificates>["client"] };
  count(): Promise<number>;
}

export function tlsConformance(start: () => Promise<TlsTarget>) {
  test("TLS verifies the server, and presents only the destination's own certificate", async () => {
    const { settings, count } = await start();
    const { addRoute } = await startSinkScene(
      { egressAllow: "broker.test, other.test" },
      { resolve: async () => ["127.0.0.1"] },
    );
    const { ca, cert, key } = settings.tls;
    for (const [changes, expected] of [
      [{}, DELIVERED],
      [{ tls: { ca } }, retrying(/wants? a client certificate/)],
      [{ tls: { cert, key } }, retrying("not signed by a trusted authority")],
      [{ url: settings.url.replace("broker.test", "other.test") }, retrying("for another name")],
    ] as const) {
      const { attempt } = await addRoute({ ...settings, ...changes });
      expect(await attempt({})).toMatchObject(expected);
    }
    expect(await count()).toBe(1);
  });
}
