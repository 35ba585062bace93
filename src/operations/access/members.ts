import { z } from "zod";
import { LAST_SIGN_IN } from "../../identity/membership.ts";
import { namesOf } from "../../identity/names.ts";
import { keyOf } from "../../identity/principal.ts";
import { foldEmail, type Member, ROLES } from "../../model/access.ts";
import { type MemberId, newId, timeOfId } from "../../model/ids.ts";
import { rfc3339 } from "../../runtime/time.ts";
import { allOf, find, update } from "../find.ts";
import { type Context, operation } from "../operation.ts";
import { pageOfSettings, presentOne } from "../pages.ts";
import { conflict, invalid, Problem } from "../problem.ts";
import { actorSchema, deletedSchema, idOf, pageOf, paging, plainText, timeOutput } from "../schemas.ts";
import { findSourceIds, sourcesInput, sourcesOutput } from "./sources.ts";

/** Every node holds all members in memory. A larger team can be let in by group. */
const MAX_MEMBERS = 1000;

const memberSchema = z.object({
  id: z.string(),
  email: z.string().nullable(),
  group: z.string().nullable(),
  role: z.enum(ROLES),
  sources: sourcesOutput,
  subject: z.string().nullable().describe("The issuer's id of the account that the first sign-in bound the email to."),
  lastSignInAt: timeOutput.nullable(),
  createdBy: actorSchema,
  createdAt: timeOutput,
});

async function presentMembers({ store }: Context, members: Member[]): Promise<z.output<typeof memberSchema>[]> {
  const lastSignIns = await store.watermarks.get(
    LAST_SIGN_IN,
    members.map(({ id }) => id),
  );
  return members.map(({ id, kind, name, role, sources, account, createdBy }) => ({
    id,
    email: kind === "email" ? name : null,
    group: kind === "group" ? name : null,
    role,
    sources,
    subject: account?.subject ?? null,
    lastSignInAt: rfc3339(lastSignIns.get(id) ?? null),
    createdBy,
    createdAt: rfc3339(timeOfId(id)),
  }));
}

function checked({ caller }: Context, member: Member): Member {
  // A member never expires, so the holder of a temporary key could otherwise let themselves in for good.
  if (!caller.role && keyOf(caller.principal)?.expiresAt) {
    throw new Problem(403, "forbidden", "A key that expires cannot add or change a member, who would outlive it.");
  }
  if (member.role === "admin" && member.sources) {
    throw invalid([{ field: "sources", message: "cannot go with the admin role, which covers the whole workspace" }]);
  }
  return member;
}

function findMember(context: Context, idOrName: string): Member {
  const byEmail = allOf(context, "member").find(({ kind, name }) => kind === "email" && name === foldEmail(idOrName));
  return byEmail ?? find(context, "member", idOrName);
}

const id = idOf("member").describe("The member's id, email address or group.");
const role = z
  .enum(ROLES)
  .describe("A viewer reads, a developer also consumes, an operator also repairs, and an admin changes anything.");

export const members = {
  create: operation({
    summary: "Let a person or a group sign in to the workspace",
    description: "Give either email or group. Signing in needs an OpenID Connect issuer, in HOOKHOLD_OIDC_ISSUER.",
    method: "POST",
    path: "/members",
    scopes: ["write"],
    creates: true,
    input: z.strictObject({
      email: plainText(200)
        .regex(/^[^\s@<>,;*]+@[^\s@<>,;*]+$/, "expected one email address, as in name@example.com")
        .optional()
        .describe("An address that the issuer has verified."),
      group: plainText(200)
        .optional()
        .describe("A value of the issuer's groups claim, exactly as the issuer sends it."),
      role,
      sources: sourcesInput,
    }),
    output: memberSchema,
    async run(context, { email, group, role, sources }) {
      if ((email === undefined) === (group === undefined)) {
        throw invalid([{ field: "email", message: "give either an email address or a group" }]);
      }
      const created = await context.catalog.change((draft) => {
        if (allOf(context, "member").length >= MAX_MEMBERS) {
          throw conflict("limit_reached", `A workspace can have ${MAX_MEMBERS} members. Add a group instead.`);
        }
        const member: Member = {
          id: newId<MemberId>(context.clock.now()),
          workspaceId: context.caller.workspace.id,
          name: group ?? foldEmail(email as string),
          kind: group === undefined ? "email" : "group",
          role,
          sources: findSourceIds(context, sources),
          account: null,
          createdBy: namesOf(context.caller).actor,
        };
        if (allOf(context, "member").some(({ name }) => name === member.name)) {
          const message = `"${member.name}" is a member already. Change that member's role or sources instead.`;
          throw new Problem(409, "name_taken", message, [{ field: member.kind, message }]);
        }
        return draft.put("member", checked(context, member));
      });
      return presentOne(presentMembers, context, created);
    },
  }),

  list: operation({
    summary: "List members",
    method: "GET",
    path: "/members",
    scopes: ["read"],
    input: z.strictObject(paging),
    output: pageOf(memberSchema),
    run: (context, input) => pageOfSettings(allOf(context, "member"), input, (page) => presentMembers(context, page)),
  }),

  get: operation({
    summary: "Show a member",
    method: "GET",
    path: "/members/{id}",
    scopes: ["read"],
    input: z.strictObject({ id }),
    output: memberSchema,
    run: (context, input) => presentOne(presentMembers, context, findMember(context, input.id)),
  }),

  update: operation({
    summary: "Change a member's role or sources",
    description: "It applies at once, also to their sign-ins, listeners and personal keys.",
    method: "PATCH",
    path: "/members/{id}",
    scopes: ["write"],
    input: z.strictObject({ id, role: role.optional(), sources: sourcesInput }),
    output: memberSchema,
    async run(context, input) {
      const changed = await update(context, "member", findMember(context, input.id).id, (before) => {
        const sources = input.sources === undefined ? before.sources : findSourceIds(context, input.sources);
        return checked(context, { ...before, role: input.role ?? before.role, sources });
      });
      return presentOne(presentMembers, context, changed);
    },
  }),

  delete: operation({
    summary: "Remove a member",
    description: "That ends their sign-ins, listeners and personal keys. Other keys that they made keep working.",
    method: "DELETE",
    path: "/members/{id}",
    scopes: ["write"],
    input: z.strictObject({ id }),
    output: deletedSchema,
    run: (context, input) =>
      context.catalog.change((draft) => {
        const member = findMember(context, input.id);
        draft.remove("member", member);
        for (const key of allOf(context, "key")) {
          if (key.person?.memberIds[member.workspaceId]?.includes(member.id)) draft.remove("key", key);
        }
        return { id: member.id, deleted: true as const };
      }),
  }),
};
