/** Null for an attempt that sent the sender's own request. */
export const SHAPING = ['alter table attempts add column "shapedBy" text'];
