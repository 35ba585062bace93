// What Redis's error replies mean. A reply's text is never shown, because it may quote the command's arguments.
import { BrokerRefusal, failing, overloaded, SizeRefusal } from "../broker/protocol.ts";
import type { SendResult } from "../sink.ts";

export const BULK_LIMIT = "Redis's proto-max-bulk-len";
const WANTS_PASSWORD = "Redis wants a password";

/** The result of an XADD that Redis refused. Throws if the connection is of no further use. */
export function resultOfRefusal(reply: string, stream: string): SendResult {
  if (/^ERR Protocol error: invalid bulk length/.test(reply)) throw new SizeRefusal({ setting: BULK_LIMIT });
  if (/^ERR unknown command/.test(reply))
    return failing("the server has no XADD command. Streams need Redis 5 or later");
  switch (codeOf(reply)) {
    case "WRONGTYPE":
      return failing(`the key "${stream}" holds another type of value, not a stream`);
    case "NOPERM":
      return failing(`the Redis user may not run XADD on the key "${stream}"`);
    case "OOM":
      return overloaded("Redis has reached its maxmemory");
    case "ASK":
    case "TRYAGAIN":
      return overloaded("the Redis cluster is moving the stream to another member");
    case "MISCONF":
      return failing("Redis refuses writes, because it cannot save to its disk");
    case "NOREPLICAS":
      return failing("Redis refuses writes, because too few of its replicas are connected");
    default:
      // A new connection may reach a better server, as after a failover.
      throw refusalOf(reply);
  }
}

/** For a reply that is about the server or the login, and not about one command. */
export function refusalOf(reply: string): BrokerRefusal {
  return new BrokerRefusal(
    /^(LOADING|BUSY) |max number of clients/.test(reply) ? busy(reply) : failing(explain(reply)),
  );
}

export function codeOf(reply: string): string {
  return /^[A-Z]{3,20}(?= |$)/.exec(reply)?.[0] ?? "ERR";
}

function busy(reply: string): SendResult {
  const causes: Record<string, string> = { LOADING: "is still loading its data", BUSY: "is busy running a script" };
  return overloaded(`Redis ${causes[codeOf(reply)] ?? "has reached its limit of connections"}`);
}

function explain(reply: string): string {
  if (/^WRONGPASS |^ERR invalid password/.test(reply)) return "Redis refused the user name or password";
  if (/^ERR .*(without any password configured|no password is set)/.test(reply))
    return "Redis has no password set. Remove the destination's auth";
  if (/^ERR (DB index is out of range|invalid DB index|SELECT is not allowed)/.test(reply))
    return "Redis has no database with the URL's number";
  const causes: Record<string, string> = {
    NOAUTH: WANTS_PASSWORD,
    NOPERM: "the Redis user may not run SELECT, which the URL's database number needs",
    DENIED: "Redis is in protected mode, and takes no connections from other hosts until it has a password",
    READONLY: "the Redis server is a read-only replica",
    MASTERDOWN: "the Redis server is a replica that has lost its primary",
    CLUSTERDOWN: "the Redis cluster is down",
  };
  return causes[codeOf(reply)] ?? `Redis answered with an error (${codeOf(reply)})`;
}
