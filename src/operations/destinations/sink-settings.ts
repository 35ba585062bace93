// The rules for changing the settings that belong to a destination's kind.
import type { Destination } from "../../model/settings.ts";
import { type SinkField, secretNamesOf } from "../../sinks/fields.ts";
import { kindOf, secretFieldsOf, settingOf, sinkFieldsOf, sinkSettingsOf } from "../../sinks/index.ts";
import { completeParts } from "../../sinks/secret-parts.ts";
import { needsConfirmation } from "../confirmation.ts";
import { validationMessage } from "../invoke/validation-messages.ts";
import { type FieldError, fieldErrorsOf, invalid } from "../problem.ts";
import { sinkInputShape } from "./sink-schemas.ts";

/**
 * The kind's settings after a change. `movesOrigin` drops each secret that the receiver gets, unless the change gives
 * it again. Otherwise anyone who can change the URL could read write-only values at a server of their own.
 */
export function changedSinkSettings(before: Destination, changes: object, movesOrigin: boolean): object {
  const fields = sinkFieldsOf(before);
  const errors: FieldError[] = Object.keys(sinkInputShape)
    .filter((name) => settingOf(changes, { name }) !== undefined && !fields.some((field) => field.name === name))
    .map((field) => ({ field, message: `is not a setting of a destination of the type ${before.type}` }));

  const entries = fields.map((field): [string, unknown] => {
    const { name, input, isSecret, isSentToReceiver, defaultValue } = field;
    const given = settingOf(changes, field);
    if (given === undefined) {
      const kept = movesOrigin && isSentToReceiver ? defaultValue : settingOf(before, field);
      if (kept === undefined) errors.push({ field: name, message: "is required" });
      return [name, kept];
    }
    // The operation's schema accepts what any kind accepts under this name, so the kind's own schema decides here.
    const { data, error } = input.safeParse(given, { error: validationMessage });
    if (error) errors.push(...fieldErrorsOf(error).map((one) => ({ ...one, field: joinPath(name, one.field) })));
    if (field.parts && data) {
      const stored = movesOrigin ? null : (settingOf(before, field) as Record<string, unknown> | null);
      const completed = completeParts(field.parts, data as Record<string, unknown>, stored);
      if ("value" in completed) return [name, completed.value];
      errors.push({ ...completed.problem, field: joinPath(name, completed.problem.field) });
    }
    return [name, isSecret && data === null ? defaultValue : data];
  });
  if (errors.length > 0) throw invalid(errors);
  return Object.fromEntries(entries);
}

export function checkSinkSettings(before: Destination, after: Destination): void {
  const problem = kindOf(after).check?.(sinkSettingsOf(after), sinkSettingsOf(before));
  if (problem) throw invalid([problem]);
}

/** The secrets that a move to another origin dropped, because `changes` did not give them again. */
export function droppedSecrets(before: Destination, after: Destination, changes: object): SinkField[] {
  return secretFieldsOf(before).filter(
    (field) =>
      settingOf(changes, field) === undefined &&
      secretNamesOf(field, settingOf(before, field)).length > 0 &&
      secretNamesOf(field, settingOf(after, field)).length === 0,
  );
}

/** An update may drop a secret only if it says so, because the user cannot read the secret back. */
export function requireSecretsKept(before: Destination, after: Destination, changes: object): void {
  const dropped = droppedSecrets(before, after, changes);
  if (dropped.length === 0) return;
  const losses = dropped.map((field) =>
    field.isSecretMap
      ? `these ${field.name} will be deleted: ${secretNamesOf(field, settingOf(before, field)).join(", ")}`
      : `the ${field.name} will be deleted`,
  );
  const remedies = dropped.map(({ name, isSecretMap }) => {
    const pronoun = isSecretMap ? "them" : "it";
    return `Give \`${name}\` again to keep ${pronoun}, or \`${name}: null\` to drop ${pronoun}.`;
  });
  throw needsConfirmation(
    {
      consequence: `The new URL has another scheme, host or port, so ${losses.join(", and ")}.`,
      input: Object.fromEntries(dropped.map(({ name }) => [name, null])),
    },
    remedies.join(" "),
  );
}

function joinPath(name: string, rest: string): string {
  return rest === "" || rest.startsWith("[") ? name + rest : `${name}.${rest}`;
}
