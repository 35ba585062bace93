// The part of RESP2 that the sink needs. ioredis is not used, because a reply that it does not expect makes it throw
// outside any promise, which ends the process.
import type { Socket } from "node:net";
import { violation, type Wire } from "../broker/protocol.ts";

const CRLF = "\r\n";
/** Redis's longest reply to these commands, its advice on protected mode, has about 1 KiB. */
const MAX_LINE_BYTES = 8192;

/** Redis refused a command. The text may quote the command's arguments, so it is never shown. */
export class ErrorReply extends Error {}

interface PendingCommand {
  resolve(value: string): void;
  reject(error: ErrorReply): void;
}

/** Pipelines commands over one socket. A command that the end of the connection leaves unanswered never settles. */
export class RedisClient {
  readonly #socket: Socket;
  readonly #wire: Wire;
  readonly #pending: PendingCommand[] = [];
  #partialLine = "";
  /** How many more lines the current reply has. */
  #linesLeft = 0;

  constructor(socket: Socket, wire: Wire) {
    this.#socket = socket;
    this.#wire = wire;
    socket.on("data", (chunk: Buffer) => this.#read(chunk));
  }

  /** Resolves with the reply's last line. For a string or a CONFIG GET of one setting, that line is the value. */
  call(command: (string | Buffer)[]): Promise<string> {
    const socket = this.#socket;
    // The commands of one batch then leave in one system call.
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    let text = `*${command.length}${CRLF}`;
    for (const argument of command) {
      text += `$${Buffer.byteLength(argument)}${CRLF}`;
      if (typeof argument === "string") {
        text += argument + CRLF;
      } else {
        socket.write(text);
        socket.write(argument);
        text = CRLF;
      }
    }
    socket.write(text);
    return new Promise((resolve, reject) => this.#pending.push({ resolve, reject }));
  }

  #read(chunk: Buffer): void {
    const lines = (this.#partialLine + chunk.toString("latin1")).split(CRLF);
    this.#partialLine = lines.pop() as string;
    if (lines.every((line) => this.#readLine(line)) && this.#partialLine.length <= MAX_LINE_BYTES) return;
    // The commands that this chunk has answered report first, because their answers may name a better cause.
    this.#socket.pause();
    setImmediate(() => this.#wire.end(violation("Redis")));
  }

  /** False if the line is no part of an answer to one of the sink's commands. */
  #readLine(line: string): boolean {
    const command = this.#pending[0];
    if (!command) return false;
    const isFirst = this.#linesLeft === 0;
    const linesLeft = isFirst ? linesAfter(line) : this.#linesLeft - 1;
    if (linesLeft === undefined) return false;
    this.#linesLeft = linesLeft;
    if (linesLeft > 0) return true;
    this.#pending.shift();
    if (isFirst && line.startsWith("-")) command.reject(new ErrorReply(line.slice(1)));
    else command.resolve(line);
    return true;
  }
}

/** The length of a reply that starts with this line. None of the strings that the sink asks for holds a line break. */
function linesAfter(line: string): number | undefined {
  if (/^[-+:]|^(\$-1|\*0)$/.test(line)) return 0;
  if (/^\$\d+$/.test(line)) return 1;
  return line === "*2" ? 4 : undefined;
}
