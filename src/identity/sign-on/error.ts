/** Why a sign-on failed, in words for the person who tried it. */
export class SignOnError extends Error {
  override name = "SignOnError";
  readonly code: "issuer_unavailable" | "invalid_callback" | "not_a_member";

  constructor(code: SignOnError["code"], message: string) {
    super(message);
    this.code = code;
  }
}
