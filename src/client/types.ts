// Names for what the calls return. A `get` may add fields to these.
import type { Operations, OutputOf } from "../operations/index.ts";

export type { ExportedEvent } from "../operations/events/export.ts";

type Listed<Noun extends keyof Operations> = Operations[Noun] extends { list: infer List }
  ? OutputOf<List> extends { data: (infer Item)[] }
    ? Item
    : never
  : never;

export type Source = Listed<"sources">;
export type Destination = Listed<"destinations">;
export type Route = Listed<"routes">;
export type Event = Listed<"events">;
export type Delivery = Listed<"deliveries">;
export type Job = Listed<"jobs">;
export type Trigger = Listed<"triggers">;
export type Alert = Listed<"alerts">;
export type Workspace = Listed<"workspaces">;
export type ApiKey = Listed<"keys">;
export type Member = Listed<"members">;
