import { createContext, type ReactNode, use } from "react";
import { includesScope, type Scope } from "../../src/model/access.ts";
import type { Caller } from "../api/types.ts";

export const CallerContext = createContext<Caller | null>(null);

export function useCaller(): Caller {
  return use(CallerContext) as Caller;
}

export function useCan(scope: Scope | "admin"): boolean {
  return includesScope(useCaller().scopes, scope);
}

/** False for a caller who is limited to some sources. */
export function useSeesAll(): boolean {
  return useCaller().sources === null;
}

/** Whether the caller is the one who made this trigger or key. */
export function isMadeBy(caller: Caller, maker: { kind: string; keyId: string | null; name: string } | null): boolean {
  return caller.role ? maker?.kind === "member" && maker.name === caller.name : maker?.keyId === caller.keyId;
}

/** Renders its children only if the caller has the write scope. */
export function Writers({ children }: { children: ReactNode }): ReactNode {
  return useCan("write") ? children : null;
}

/** Renders its children only if the caller may replay, cancel, pause and re-verify. */
export function Operators({ children }: { children: ReactNode }): ReactNode {
  return useCan("operate") ? children : null;
}
