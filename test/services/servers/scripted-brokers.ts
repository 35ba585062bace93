// Mock brokers that take any login, and answer the first message with bytes that the test chooses.
import type { Socket } from "node:net";

export function natsServer(socket: Socket, answer: string): void {
  socket.write('INFO {"headers":true,"version":"2.9.0","max_payload":1048576}\r\n');
  socket.on("data", (chunk) => {
    if (chunk.includes("PING")) socket.write("PONG\r\n");
    if (chunk.includes("HPUB")) socket.write(answer);
  });
}

const [METHOD_FRAME, HEADER_FRAME, BODY_FRAME] = [1, 2, 3];
const FRAME_END = Buffer.from([0xce]);

function uint(bytes: number, value: number): Buffer {
  return Buffer.from(value.toString(16).padStart(2 * bytes, "0"), "hex");
}

function frame(type: number, channel: number, ...parts: Buffer[]): Buffer {
  const payload = Buffer.concat(parts);
  return Buffer.concat([uint(1, type), uint(2, channel), uint(4, payload.length), payload, FRAME_END]);
}

function method(channel: number, classId: number, methodId: number, ...fields: Buffer[]): Buffer {
  return frame(METHOD_FRAME, channel, uint(2, classId), uint(2, methodId), ...fields);
}

/** Frames of AMQP 0-9-1. */
export const amqp = {
  ack: (tag: number, channel = 1) => method(channel, 60, 80, uint(8, tag), uint(1, 0)),
  /** The start of a returned message that has no properties. */
  returned: (bodyBytes: number) =>
    Buffer.concat([
      method(1, 60, 50, uint(2, 312), uint(3, 0)),
      frame(HEADER_FRAME, 1, uint(2, 60), uint(2, 0), uint(8, bodyBytes), uint(2, 0)),
    ]),
  body: () => frame(BODY_FRAME, 1, Buffer.alloc(4096)),
};

export function amqpServer(socket: Socket, script: { afterOpen?: Buffer; answer?: Buffer }): void {
  const { afterOpen = Buffer.alloc(0), answer } = script;
  /** By the class and method that the client sent. */
  const answers: Record<string, Buffer | undefined> = {
    "10.11": method(0, 10, 30, uint(8, 0)),
    "10.40": Buffer.concat([method(0, 10, 41, uint(1, 0)), afterOpen]),
    "20.10": method(1, 20, 11, uint(4, 0)),
    "85.10": method(1, 85, 11),
    "60.40": answer,
  };
  socket.once("data", () => {
    socket.write(method(0, 10, 10, uint(2, 9), uint(4, 0), uint(4, 5), Buffer.from("PLAIN"), uint(4, 0)));
    let unread = Buffer.alloc(0);
    socket.on("data", (chunk) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= 8 && unread.length >= unread.readUInt32BE(3) + 8) {
        const reply = unread[0] === METHOD_FRAME && answers[`${unread.readUInt16BE(7)}.${unread.readUInt16BE(9)}`];
        if (reply) socket.write(reply);
        unread = unread.subarray(unread.readUInt32BE(3) + 8);
      }
    });
  });
}
