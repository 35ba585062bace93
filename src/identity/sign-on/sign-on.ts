import { randomBytes } from "node:crypto";
import type { EgressClient } from "../../egress/index.ts";
import type { Person } from "../../model/access.ts";
import { MINUTE_MS } from "../../runtime/time.ts";
import { hashKey } from "../api-keys.ts";
import { SignOnError } from "./error.ts";
import type { Checks, Issuer, IssuerSettings } from "./issuer.ts";
import { type LetInDeps, letIn } from "./let-in.ts";

const CALLBACK_PATH = "/sign-in/callback";
const FLOW_LIFETIME_MS = 15 * MINUTE_MS;
/** Anyone can send a callback, and each costs a request to the issuer. */
const MAX_CALLBACKS_AT_ONCE = 32;
/** Keeps one client from taking them all, and so from locking everyone out. */
const MAX_CALLBACKS_OF_CLIENT = 8;

export type SignOnSettings = Omit<IssuerSettings, "redirectUri"> & { dashboardUrl: string };
type Dependencies = LetInDeps & { egress: Pick<EgressClient, "send"> };

/**
 * Single sign-on. The browser keeps a random `flow` while it visits the issuer. The state, the nonce and the PKCE
 * verifier are derived from that and the install's key, so any node can finish what another began, and nothing is
 * stored for a visitor who has not signed in.
 */
export class SignOn {
  readonly settings: SignOnSettings;
  readonly #deps: Dependencies;
  #issuer: Promise<Issuer> | undefined;
  /** The client of each callback that is under way. */
  readonly #waiting: string[] = [];

  constructor(deps: Dependencies, settings: SignOnSettings) {
    this.#deps = deps;
    this.settings = settings;
  }

  async begin(): Promise<{ url: string; flow: string }> {
    const flow = `${this.#deps.clock.now()}.${randomBytes(24).toString("hex")}`;
    return { flow, url: await (await this.#load()).authorizationUrl(this.#checksOf(flow)) };
  }

  /** `callback` is the query with which the issuer sent the browser back. `client` is the browser's address. */
  async finish(flow: string, callback: string, client: string): Promise<Person> {
    const { catalog, clock } = this.#deps;
    const query = new URLSearchParams(callback);
    const checks = this.#checksOf(flow);
    if (hashKey(query.get("state") ?? "") !== hashKey(checks.state)) {
      throw new SignOnError("invalid_callback", "This sign-in was not started in this browser tab. Sign in again.");
    }
    if (Math.abs(clock.now() - Number.parseInt(flow, 10)) > FLOW_LIFETIME_MS) {
      throw new SignOnError("invalid_callback", "The sign-in took more than 15 minutes. Sign in again.");
    }
    const ownCount = this.#waiting.filter((one) => one === client).length;
    if (this.#waiting.length >= MAX_CALLBACKS_AT_ONCE || ownCount >= MAX_CALLBACKS_OF_CLIENT) {
      throw new SignOnError("issuer_unavailable", "Too many sign-ins are waiting for the issuer. Try again.");
    }
    this.#waiting.push(client);
    try {
      await catalog.refresh();
      const needsGroups = catalog.all("member").some(({ kind }) => kind === "group");
      const profile = await (await this.#load()).profileFor(query, checks, needsGroups);
      return await letIn(this.#deps, this.settings.issuer, profile);
    } finally {
      this.#waiting.splice(this.#waiting.indexOf(client), 1);
    }
  }

  #checksOf(flow: string): Checks {
    const derive = (name: string): string => this.#deps.sealer.derive(`sign-on ${name}`, flow).toString("base64url");
    return { state: derive("state"), nonce: derive("nonce"), codeVerifier: derive("verifier") };
  }

  #load(): Promise<Issuer> {
    const settings = { ...this.settings, redirectUri: this.settings.dashboardUrl + CALLBACK_PATH };
    this.#issuer ??= import("./issuer.ts").then(({ Issuer }) => new Issuer(settings, this.#deps.egress));
    return this.#issuer;
  }
}
