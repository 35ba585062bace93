import type { Destination } from "../../model/settings.ts";
import { wasRotatedOut } from "../../secrets/rotated-out.ts";
import { secretNamesOf } from "../../sinks/fields.ts";
import { DEFAULT_SINK_TYPE, defaultsOf, nonSecretFieldsOf, secretFieldsOf, settingOf } from "../../sinks/index.ts";
import { changeDestination, DESTINATION_DEFAULTS, newDestination, withSigningSecret } from "../destinations/build.ts";
import type { DestinationChanges } from "../destinations/schemas.ts";
import { checkSinkSettings, droppedSecrets } from "../destinations/sink-settings.ts";
import { withUrlCredentials } from "../destinations/url-credentials.ts";
import { DEFAULT_GRACE_SECONDS } from "../schemas.ts";
import { changedFields, visibilityOf } from "./diff.ts";
import { checkNewPaths } from "./field-paths.ts";
import { type Built, type Planner, refuse } from "./planner.ts";
import type { DestinationEntry } from "./schemas.ts";

export function planDestinations(planner: Planner, entries: DestinationEntry[]): Promise<Destination[]> {
  return planner.match("destination", entries, (given, before) => {
    const entry = withUrlCredentials(before?.type ?? given.type, given);
    checkNewPaths({ orderingKey: entry.orderingKey }, [before?.orderingKey]);
    const built = before ? changed(planner, entry, before) : created(planner, entry);
    return { ...built, fields: changedFields(built.baseline, built.after, [], visibilityOf(built.after)) };
  });
}

function created(
  { context }: Planner,
  { id: _id, keep: _keep, signingSecret, ...settings }: DestinationEntry,
): Built<"destination"> {
  const baseline = newDestination(context, settings);
  const after = changeDestination(
    context,
    { ...baseline, signingSecret: signingSecret ?? baseline.signingSecret },
    settings,
  );
  const generated = signingSecret === undefined ? { signingSecret: after.signingSecret } : undefined;
  return { after, baseline: { ...baseline, name: after.name, type: DEFAULT_SINK_TYPE, url: null }, generated };
}

function changed(planner: Planner, entry: DestinationEntry, before: Destination): Built<"destination"> {
  const { id: _id, keep: _keep, signingSecret, ...given } = entry;
  const { context } = planner;
  // A setting that the file leaves out returns to its default. Secrets, `paused` and `enabled` are the exceptions.
  const settings: DestinationChanges = { type: DEFAULT_SINK_TYPE, ...given };
  let base: Destination = {
    ...before,
    ...DESTINATION_DEFAULTS,
    ...defaultsOf(nonSecretFieldsOf(before)),
    archivedAt: null,
  };
  if (signingSecret !== undefined && signingSecret !== before.signingSecret) {
    if (wasRotatedOut(before, signingSecret)) {
      refuse("signingSecret", "has been rotated out. Give the new secret, or leave it out");
    }
    base = withSigningSecret(base, signingSecret, DEFAULT_GRACE_SECONDS, context.clock.now());
  }
  if (before.paused && entry.paused === false)
    settings.paused = !planner.mayResume("destination", entry.name, "paused");
  if (!before.enabled && entry.enabled) settings.enabled = planner.mayResume("destination", entry.name, "disabled");

  const changedSettings = changeDestination(context, base, settings);
  const after = { ...changedSettings, ...prunedSecrets(planner, entry, changedSettings) };
  // A prune may have removed credentials that the kind cannot do without.
  checkSinkSettings(before, after);
  for (const field of droppedSecrets(before, changedSettings, entry)) {
    const names = secretNamesOf(field, settingOf(before, field)).join(", ");
    const loss = field.isSecretMap
      ? `${field.name}: ${names}. Give them in the file to keep them.`
      : `${field.name}. Give it in the file to keep it.`;
    planner.confirmLoss(`The destination "${entry.name}" moves to another origin, and loses its ${loss}`);
  }
  if (after.paused && entry.paused === undefined) planner.warnings.push(`The destination "${entry.name}" is paused.`);
  return { after, baseline: before };
}

/** The defaults of the secrets that a prune removes, because the entry neither gives nor keeps them. */
function prunedSecrets(planner: Planner, entry: DestinationEntry, destination: Destination): object {
  const pruned = secretFieldsOf(destination)
    // A required secret has no default to return to, so it always stays.
    .filter(
      (field) => field.defaultValue !== undefined && secretNamesOf(field, settingOf(destination, field)).length > 0,
    )
    .toSorted((a, b) => Number(a.isSecretMap) - Number(b.isSecretMap))
    .filter(({ name }) => planner.prunes("destination", destination, entry, name));
  return defaultsOf(pruned);
}
