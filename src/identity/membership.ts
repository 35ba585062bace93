// Which members let a person in, and with what role.
import { type Account, isSameAccount, type Member, type Person, ROLES, type Role } from "../model/access.ts";
import type { SourceId, WorkspaceId } from "../model/ids.ts";
import { distinct, groupBy } from "../runtime/collections.ts";
import type { Catalog } from "../settings/catalog.ts";
import { nameKey } from "../settings/names.ts";

/** The name under which the store keeps the time of a member's last sign-in. */
export const LAST_SIGN_IN = "lastSignInAt";

type Identity = Pick<Person, "issuer" | "subject" | "email">;

export interface Grant {
  role: Role;
  sources: SourceId[] | null;
}

/**
 * Once a member is bound to an account, only that account matches, whatever its email address becomes. A binding to an
 * earlier issuer does not count, because the new issuer's subjects are unrelated.
 */
function isNamedBy({ kind, name, account }: Member, identity: Identity): boolean {
  if (kind !== "email") return false;
  return account?.issuer === identity.issuer ? isSameAccount(account, identity) : name === identity.email;
}

/** In each workspace, a member that names the person overrides their groups, so that one person can be given less. */
export function matchMembers(members: Member[], identity: Identity, groups: string[]): Member[] {
  return [...groupBy(members, ({ workspaceId }) => workspaceId).values()].flatMap((ofWorkspace) => {
    const named = ofWorkspace.filter((member) => isNamedBy(member, identity));
    if (named.length > 0) return named.find(({ name }) => name === identity.email) ?? named.slice(0, 1);
    return ofWorkspace.filter(({ kind, name }) => kind === "group" && groups.includes(name));
  });
}

export function isBoundToAnother({ account }: Member, own: Account): boolean {
  return account?.issuer === own.issuer && account.subject !== own.subject;
}

/** What a person may do in a workspace now. Undefined once any of the members that let them in has been removed. */
export function grantOf(
  catalog: Pick<Catalog, "get" | "idsWithNameKey">,
  person: Person,
  workspaceId: WorkspaceId,
): Grant | undefined {
  const ids = person.memberIds[workspaceId] ?? [];
  const members = ids.flatMap((id) => catalog.get("member", id) ?? []);
  if (members.length === 0 || members.length < ids.length) return undefined;

  const granted = highestOf(members);

  // Someone who came in through a group may have been named since. That member overrides the group at once.
  const [namedId = ""] = catalog.idsWithNameKey(nameKey("member", workspaceId, person.email ?? ""));
  const named = catalog.get("member", namedId);
  if (!named || members[0]?.kind !== "group" || !isNamedBy(named, person)) return granted;
  // The address may have had a new owner since this sign-in, so it gives more only once a new sign-in has bound it.
  return isSameAccount(named.account, person) ? named : lesserOf(named, granted);
}

/** What both grants allow. Undefined if they have no source in common. */
function lesserOf(one: Grant, other: Grant): Grant | undefined {
  const role = ROLES.find((each) => each === one.role || each === other.role) as Role;
  const sources = one.sources?.filter((id) => other.sources?.includes(id) ?? true) ?? other.sources;
  return sources?.length === 0 ? undefined : { role, sources };
}

function highestOf(members: Member[]): Grant {
  // Only the groups with the highest role count. Otherwise one group's role would apply to another group's sources.
  const role = ROLES.findLast((one) => members.some((member) => member.role === one)) as Role;
  const limits = members.filter((member) => member.role === role).map(({ sources }) => sources);
  return { role, sources: limits.includes(null) ? null : distinct(limits.flatMap((sources) => sources ?? [])) };
}
