import type { Services } from "../catalog/services.ts";
import type { SourceId } from "../model/ids.ts";
import type { Admission, Admitted } from "../store/queries/admit.ts";
import { type Candidate, decide } from "./decide.ts";

/** Events of one source, in order, with what was decided about each under one version of the settings. */
export interface Decided extends Pick<Admission, "sourceId" | "settingsVersion" | "decisions"> {
  candidates: Candidate[];
}

export async function decideAll(services: Services, sourceId: SourceId, candidates: Candidate[]): Promise<Decided> {
  const { catalog } = services;
  if (!catalog.get("source", sourceId)) await catalog.refresh();
  const settingsVersion = catalog.version;
  const source = catalog.require("source", sourceId);
  const decisions = await Promise.all(candidates.map((candidate) => decide(services, source, candidate)));
  return { sourceId, settingsVersion, decisions, candidates };
}

/**
 * The store refuses decisions made under settings that have changed since, and they are then made again. So a route
 * that the API has confirmed is never missed, on any node.
 */
export async function commitDecided(services: Services, decided: Decided, from: Admission["from"]): Promise<Admitted> {
  const { catalog, store, clock, signals } = services;
  const { sourceId, settingsVersion, decisions, candidates } = decided;
  const result = await store.intake.admit({ sourceId, settingsVersion, from, decisions, now: clock.now() });
  if (result === "stale") {
    await catalog.refresh();
    return commitDecided(services, await decideAll(services, sourceId, candidates), from);
  }
  if (result.accepted > 0) signals.emit("accepted", sourceId);
  return result;
}
