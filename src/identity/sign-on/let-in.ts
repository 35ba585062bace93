// Decides whether someone whom the issuer has authenticated is a member, and records their sign-in.
import { type AuditAction, newEntry } from "../../audit/entries.ts";
import { isSameAccount, type Member, type Person } from "../../model/access.ts";
import type { WorkspaceId } from "../../model/ids.ts";
import type { Clock } from "../../runtime/clock.ts";
import { groupBy } from "../../runtime/collections.ts";
import type { Sealer } from "../../secrets/sealer.ts";
import type { Catalog } from "../../settings/catalog.ts";
import type { Store } from "../../store/store.ts";
import { isBoundToAnother, LAST_SIGN_IN, matchMembers } from "../membership.ts";
import type { Profile } from "./claims.ts";
import { SignOnError } from "./error.ts";

export interface LetInDeps {
  catalog: Catalog;
  store: Pick<Store, "audit" | "watermarks">;
  sealer: Sealer;
  clock: Pick<Clock, "now">;
}

type Identity = Omit<Person, "memberIds">;

const MAX_LABEL_LENGTH = 80;

export async function letIn(deps: LetInDeps, issuer: string, profile: Profile): Promise<Person> {
  const { catalog, store, sealer, clock } = deps;
  const { subject, email, groups = [] } = profile;
  const identity: Identity = { issuer, subject, email, name: nameOf(profile) };
  const match = (): Member[] => matchMembers(catalog.all("member"), identity, groups);

  for (const { id } of match()) await bind(deps, identity, id);
  // Matching again leaves out a member that another account bound first.
  const members = match().filter(({ kind, account }) => kind === "group" || isSameAccount(account, identity));
  await revokeLapsedKeys(deps, identity, members, groups);
  if (members.length === 0) throw new SignOnError("not_a_member", whyNot(catalog.all("member"), identity, profile));

  const person: Person = { ...identity, memberIds: {} };
  for (const [workspaceId, ofWorkspace] of groupBy(members, (member) => member.workspaceId)) {
    person.memberIds[workspaceId] = ofWorkspace.map(({ id }) => id);
    const { id, name } = ofWorkspace[0] as Member;
    const action = actionOf(deps, identity, workspaceId, "members.signIn");
    await store.audit.append(newEntry(sealer, action, { target: { kind: "member", id, name } }));
  }
  for (const { id, workspaceId } of members) {
    await store.watermarks.advance({ ownerId: id, name: LAST_SIGN_IN, workspaceId, value: clock.now() });
  }
  return person;
}

/** People can often choose their own user name, so the subject is added to keep them from posing as someone else. */
function nameOf({ email, label, subject }: Profile): string {
  const shown = label?.replace(/\p{C}/gu, "").slice(0, MAX_LABEL_LENGTH);
  return email ?? (shown ? `${shown} (subject ${subject})` : `subject ${subject}`);
}

function actionOf({ clock }: LetInDeps, { name }: Identity, workspaceId: WorkspaceId, action: string): AuditAction {
  return { workspaceId, at: clock.now(), actor: { kind: "member", keyId: null, name }, action };
}

/** Binds a member to the first account that signs in with its address, so that a reassigned address gets nothing. */
function bind(deps: LetInDeps, identity: Identity, memberId: string): Promise<void> {
  const { issuer, subject } = identity;
  return deps.catalog.change((draft) => {
    const member = deps.catalog.get("member", memberId);
    if (member?.kind !== "email" || member.account?.issuer === issuer) return;
    draft.put("member", { ...member, account: { issuer, subject } });
    draft.auditAction = actionOf(deps, identity, member.workspaceId, "members.bind");
  });
}

/** A sign-in is the only time that Hookhold learns that someone has left a group. Their keys from it end then. */
async function revokeLapsedKeys(
  deps: LetInDeps,
  identity: Identity,
  members: Member[],
  groups: string[],
): Promise<void> {
  const { catalog } = deps;
  const holds = (id: string): boolean => {
    const member = catalog.get("member", id);
    return member?.kind === "group" ? groups.includes(member.name) : members.some((one) => one.id === id);
  };
  for (const { id, person, workspaceId } of catalog.all("key")) {
    if (!isSameAccount(person, identity) || person?.memberIds[workspaceId]?.every(holds)) continue;
    await catalog.change((draft) => {
      const key = catalog.get("key", id);
      if (key) draft.remove("key", key);
      draft.auditAction = actionOf(deps, identity, workspaceId, "keys.revoke");
    });
  }
}

function whyNot(members: Member[], identity: Identity, { email, label, hasTooManyGroups }: Profile): string {
  if (members.some((member) => member.name === email && isBoundToAnother(member, identity))) {
    return `${email} first signed in with a different account at the issuer. An admin can remove the member, and add it again.`;
  }
  const who = email ?? label?.slice(0, MAX_LABEL_LENGTH) ?? "Your account";
  return [
    email
      ? `${who} is not a member, by address or by group.`
      : `The issuer has not verified an email address for ${who}, and no group lets you in.`,
    hasTooManyGroups && "You are in so many groups that the issuer sent none of them.",
    email && "Ask an admin to add you.",
  ]
    .filter(Boolean)
    .join(" ");
}
