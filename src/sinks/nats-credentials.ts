// Reads a NATS .creds file or a bare NKey seed, however its line breaks fared on the way.
import { CredentialError } from "./pem.ts";

const USER_JWT = /eyJ[\w-]+\.[\w-]+\.[\w-]{86}/;
const USER_SEED = /SU[A-Z2-7]{56}/;

export function readNatsCredentials(text: string): { jwt: string | undefined; seed: string } {
  const jwt = USER_JWT.exec(text)?.[0];
  const seed = USER_SEED.exec(text.replace(USER_JWT, ""))?.[0];
  if (!seed)
    throw new CredentialError("expected the contents of a .creds file, or a user's seed, which starts with SU");
  if (!jwt && text.includes("USER JWT")) throw new CredentialError("holds a damaged JWT. Copy the file again, whole");
  return { jwt, seed };
}
