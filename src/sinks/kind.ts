// How a kind of destination describes itself. Every process loads these descriptions, so a kind keeps its client
// library in the module that `load` imports.

import type { z } from "zod";
import type { Schemes } from "../egress/index.ts";
import type { FieldProblem } from "./fields.ts";
import type { OpenSink, SinkSettings } from "./sink.ts";

export interface SinkKind<Type extends string = string, Schema extends z.ZodObject = z.ZodObject> {
  /** The value of a destination's `type`. */
  type: Type;
  /** The kind's name in the dashboard. */
  label: string;
  /**
   * The settings that the kind adds to those of every destination. A field without a default is required. The API, the
   * CLI, hookhold.yaml, the audit log and the dashboard's form all derive from this schema.
   */
  settings: Schema;
  /** For a kind that speaks its own protocol over TCP: each URL scheme, with its default port. Otherwise HTTP(S). */
  schemes?: Schemes;
  /** Splits a pasted URL that holds credentials into the URL to store and a value of the kind's `auth` setting. */
  readUrl?(pasted: string): { url: string; auth: object } | undefined;
  form?: FormHints;
  /** Checks what the schema cannot. `before` holds the settings that are being replaced. */
  check?(settings: SinkSettings<z.output<Schema>>, before: Partial<z.output<Schema>>): FieldProblem | undefined;
  /** The most messages that one call of `send` may get. The default is 1. */
  maxBatch?(settings: z.output<Schema>): number;
  /** For a kind that prefers few large batches to prompt ones. */
  fill?(settings: z.output<Schema>): BatchFill;
  /** The sink gets each event as its line of an export, in place of the body. */
  takesExportLines?: true;
  /** For a kind that passes on the sender's own request. Others get the body, its type and encoding, and our headers. */
  forwarding?(settings: SinkSettings<z.output<Schema>>): Forwarding;
  /** For a kind whose code depends on its settings: names the code that `load` returns for them. */
  variant?(settings: z.output<Schema>): string;
  /** Called before the first delivery of this kind and variant. While it fails, deliveries wait and spend no attempt. */
  load(settings: z.output<Schema>): Promise<{ open: OpenSink<z.output<Schema>> }>;
}

/** What the dashboard's form cannot tell from the schema. */
export interface FormHints {
  exampleUrl?: string;
  urlHelp?: string;
  /** Settings that have a default, but that `check` requires. */
  requires?: string[];
  /** Parts of a shared setting that mean nothing to this kind, such as `auth.service`. */
  hides?: string[];
}

export interface BatchFill {
  /** How long the first delivery of a batch waits for others. */
  waitMs: number;
  /** A batch is sent as soon as its bodies reach this size. */
  maxBytes: number;
}

/**
 * How to pass on the sender's headers, path and signature. The kind only supplies these options. The pipeline applies
 * them, so that the signing gate decides who gets a signature or a credential.
 */
export interface Forwarding {
  url: string;
  appendPath: boolean;
  /** Signs the provider's own header, in place of the source's secret. */
  providerSecret: string | null;
  /** Credentials for the receiver. */
  headers: Record<string, string>;
  headersOnUnsigned: boolean;
  /** False leaves out the provider's signature, and all of the sender's headers but the body's type and encoding. */
  forwardHeaders?: boolean;
}

export function sinkKind<const Type extends string, Schema extends z.ZodObject>(
  kind: SinkKind<Type, Schema>,
): SinkKind<Type, Schema> {
  return kind;
}
