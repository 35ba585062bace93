import type { Message as AmqpMessage, ConfirmChannel } from "amqplib";
import { violation, type Wire } from "../broker/protocol.ts";

/** amqplib's state for the content frames of a returned message. It changes until the last of them has come. */
type Channel = ConfirmChannel & { handleMessage?: unknown };

interface Unconfirmed {
  messageId: string;
  isReturned: boolean;
}

/**
 * Matches returns to the messages in flight, because the broker confirms an unroutable message too, just after it has
 * returned it. Ends the connection on an answer that fits no such message.
 */
export class Confirms {
  readonly #unconfirmed = new Set<Unconfirmed>();
  readonly #wire: Wire;
  #published = 0;

  constructor(channel: Channel, wire: Wire) {
    this.#wire = wire;
    const betweenReturns = channel.handleMessage;
    const check = ({ deliveryTag }: { deliveryTag: number }): void => {
      // amqplib grows an array to the size of any tag, and later loops over it.
      if (deliveryTag > this.#published || channel.handleMessage !== betweenReturns) this.#refuse();
    };
    channel.prependListener("ack", check).prependListener("nack", check);
    channel.on("return", ({ properties }: AmqpMessage) => this.#markReturned(properties.messageId));
  }

  add(messageId: string): Unconfirmed {
    const message = { messageId, isReturned: false };
    this.#unconfirmed.add(message);
    this.#published++;
    return message;
  }

  delete(message: Unconfirmed): void {
    this.#unconfirmed.delete(message);
  }

  #markReturned(messageId: unknown): void {
    for (const message of this.#unconfirmed) {
      if (message.messageId !== messageId || message.isReturned) continue;
      message.isReturned = true;
      return;
    }
    // Any message in flight may be the one that came back, so none can count as delivered.
    this.#refuse();
  }

  /** Throwing keeps amqplib from acting on the frame, and on those that it has read behind it. */
  #refuse(): never {
    const cause = violation("AMQP");
    this.#wire.end(cause);
    throw cause;
  }
}
