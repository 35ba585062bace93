import { expect, test } from "vitest";
import { profileOf } from "./claims.ts";

const google = "https://accounts.google.com";
const entra = "https://login.microsoftonline.com/72f988bf-0000-4000-8000-2d7cd011db47/v2.0";
const email = "dev@example.com";

test.each([
  ["a verified address, in lower case", { email: "Dev@Example.COM", email_verified: true }, {}, email],
  ["a verified claim sent as text", { email, email_verified: "true" }, {}, email],
  ["an unverified address", { email, email_verified: false }, {}, null],
  ["false sent as text", { email, email_verified: "false" }, {}, null],
  ["an address without any such claim", { email }, {}, null],
  ["a user name that looks like an address", { preferred_username: email, email_verified: true }, {}, null],
  ["Google Workspace", { iss: google, email, email_verified: true, hd: "example.com" }, {}, email],
  ["Gmail", { iss: google, email: "a@gmail.com", email_verified: true }, {}, "a@gmail.com"],
  ["a private Google account with a work address", { iss: google, email, email_verified: true }, {}, null],
  ["the same, by its user info", { iss: google }, { email, email_verified: true }, null],
  ["Entra ID by default", { iss: entra, email }, { email }, null],
  ["Entra ID with xms_edov", { iss: entra, email, xms_edov: true }, {}, email],
  ["Entra ID with another's domain", { iss: entra, email, xms_edov: false }, {}, null],
  ["Okta's thin ID token", { email }, { email, email_verified: true }, email],
  ["a verified claim that came without the address", { email }, { email_verified: true }, null],
  ["the Kelvin sign, which is no k", { email: "\u212A@example.com", email_verified: true }, {}, "\u212A@example.com"],
])("the email address of %s", (_case, idToken, userInfo, expected) => {
  expect(profileOf({ sub: "1", ...idToken }, "groups", userInfo).email).toBe(expected);
});

test("groups come from the named claim, as a list or one text", () => {
  expect(profileOf({ groups: ["/eng/payments", 7] }, "groups").groups).toEqual(["/eng/payments"]);
  expect(profileOf({ roles: "On call", groups: ["other"] }, "roles").groups).toEqual(["On call"]);
  expect(profileOf({}, "groups", { groups: ["eng"] }).groups).toEqual(["eng"]);
  expect(profileOf({ _claim_names: { groups: "src1" } }, "groups")).toMatchObject({
    groups: undefined,
    hasTooManyGroups: true,
  });
});
