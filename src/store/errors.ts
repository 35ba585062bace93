/** The database cannot be reached or written for now. The same call may succeed later. */
export class StoreUnavailableError extends Error {
  override name = "StoreUnavailableError";
}

/** A pack's bytes are not those that were stored. The message names the pack, and quotes none of its content. */
export class DamagedPackError extends Error {
  override name = "DamagedPackError";
}

/** For `catch`, where the caller can do without what a damaged pack holds. */
export function undefinedIfDamaged(error: unknown): undefined {
  if (!(error instanceof DamagedPackError)) throw error;
}

/** Rebuilds an error that a worker thread has sent as plain data. */
export function errorFrom({ name, message }: Pick<Error, "name" | "message">): Error {
  if (name === "StoreUnavailableError") return new StoreUnavailableError(message);
  return name === "DamagedPackError" ? new DamagedPackError(message) : new Error(message);
}
