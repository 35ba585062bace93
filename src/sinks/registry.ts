import { amqp } from "./amqp/index.ts";
import { http } from "./http/index.ts";
import { nats } from "./nats/index.ts";
import { redis } from "./redis/index.ts";
import { s3 } from "./s3/index.ts";
import { sqs } from "./sqs/index.ts";

/** Every kind of destination. A new kind needs its own folder here, and an entry in this list. */
export const SINK_KINDS = [http, sqs, s3, amqp, redis, nats];
