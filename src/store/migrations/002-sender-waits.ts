export const SENDER_WAITS = ['alter table events add column "senderWait" text'];
