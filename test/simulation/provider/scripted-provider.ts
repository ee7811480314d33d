// Stands in for one process of terraform-provider-aws. Its calls go to evenkeel's real router, as they would by the proxy.
import type { Router } from "../../../src/kinds/provider/proxy/router.ts";
import { type Clock, MINUTE } from "../../../src/model/clock.ts";
import { never } from "../evenkeel-process.ts";
import { REGION } from "./declared.ts";
import type { Network } from "./network.ts";
import { ScriptedResource } from "./resource.ts";
import { planOf, SCHEMAS } from "./schemas.ts";
import { TYPES } from "./types.ts";
import { AwsError } from "./world.ts";

const HANG = 10 * MINUTE;
const slotOf = ({ typeName }) => Object.keys(TYPES).find((slot) => TYPES[slot].typeName === typeName);

/** It has the members of a started provider, and is its own client. */
export class ScriptedProvider {
  readonly client = this;
  readonly schemas = (name: string) => SCHEMAS.get(name);
  readonly stop = async () => this.#end("was stopped");
  readonly ended: Promise<string>;
  /** Told of each read, plan or apply as it begins. */
  onRequest: (method: string, slot: string) => void = () => undefined;
  readonly #router: Router;
  readonly #network: Network;
  readonly #clock: Clock;
  #noteEnd = (_reason: string) => {};
  #hasEnded = false;

  constructor(router: Router, network: Network, clock: Clock) {
    this.#router = router;
    this.#network = network;
    this.#clock = clock;
    this.ended = new Promise((resolve) => {
      this.#noteEnd = resolve;
    });
  }

  async configure() {
    return [];
  }

  async validate() {
    return { errors: [], requiresReplace: [] };
  }

  async plan(request, prior, config) {
    return planOf(TYPES[slotOf(request)], prior, config);
  }

  read(request, prior) {
    return this.#serve("read", request, prior, async (resource, call) => {
      if (this.#network.strike("read", ["stray-write"])) await call("Touch", { Id: prior.state.id });
      resource.state = await resource.read();
    });
  }

  apply(request, prior, change) {
    if (!change) return this.#serve("delete", request, prior, (resource) => resource.delete());
    const method = prior ? "update" : "create";
    return this.#serve(method, request, prior, (resource) => resource[method](change.planned.state));
  }

  #end(reason: string) {
    this.#hasEnded = true;
    this.#noteEnd(reason);
  }

  /** As over gRPC, a request that is cancelled goes on in the provider, and its result is lost. */
  #serve(method: string, request, prior, work: (resource: ScriptedResource, call) => Promise<void>) {
    const { signal } = request;
    const slot = slotOf(request);
    const call = (action: string, input: object) => this.#call(slot, request, action, input);
    const resource = new ScriptedResource(TYPES[slot], { call, sleep: this.#clock.sleep }, prior?.state);
    const resultOf = (...errors) => ({
      instance: resource.state && { state: resource.state },
      errors,
      requiresReplace: [],
    });
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const cancel = () => reject(new Error("1 CANCELLED"));
      signal.addEventListener("abort", cancel);
      void this.ended.then(() => reject(new Error("14 UNAVAILABLE")));
      this.onRequest(method, slot);
      work(resource, call)
        .then(
          () => resultOf(),
          (error) => {
            if (!(error instanceof AwsError)) throw error;
            return resultOf({ summary: `${method}: api error ${error.message}`, detail: "", path: [] });
          },
        )
        .then(resolve, reject)
        .finally(() => signal.removeEventListener("abort", cancel));
    });
  }

  async #call(slot: string, { providerMeta }, action: string, input: object) {
    const { service } = TYPES[slot];
    const sort = action.startsWith("Get") ? "read" : "write";
    if (this.#hasEnded) return never();
    const fault = this.#network.strike(sort, ["crash-before", "crash-during", "crash-after", "hang"]);
    if (fault === "hang") await this.#clock.sleep(HANG);
    if (fault === "crash-before") this.#end("was killed");
    if (this.#hasEnded) return never();
    const replying = this.#router.handle({
      ...{ method: "POST", hostname: `${service}.test`, path: "/", body: Buffer.from(JSON.stringify(input)) },
      headers: {
        "x-amz-target": `${slot}.${action}`,
        "user-agent": `scripted api/${service}#1 ${providerMeta.value.user_agent[0]}`,
        authorization: `AWS4-HMAC-SHA256 Credential=evenkeel/20260302/${REGION}/${service}/aws4_request`,
      },
    });
    if (fault === "crash-during") void this.#clock.sleep(1).then(() => this.#end("was killed"));
    const { statusCode, body } = await replying;
    if (fault === "crash-after") this.#end("was killed");
    if (this.#hasEnded) return never();
    const reply = JSON.parse(body.toString() || "{}");
    if (statusCode >= 300) throw new AwsError(reply.__type);
    return reply;
  }
}
