// One leader's way to the API server, with the faults that strike its requests.
import { SECOND } from "../../../src/model/clock.ts";
import { type Kube, KubeError } from "../../../src/operator/kube/client.ts";
import { copyOf, type Stored, targetOf } from "../../operator/fake-kube.ts";
import type { Lives } from "./lives.ts";
import type { StepOf } from "./scenario.ts";
import type { Watches } from "./watches.ts";
import { RECORDS, type World } from "./world.ts";

/** Longer than a batch waits for one object. */
const SLOW = 8 * SECOND;
/** Longer than the operator repeats one request for. */
const OUTAGE = 70 * SECOND;

export type RequestFault = StepOf<"fail requests"> & { until?: number };

interface Parts {
  world: World;
  lives: Lives;
  watches: Watches;
  faults: RequestFault[];
  /** Aborts when the leader is killed. */
  killed: AbortSignal;
  /** Called before and after each write. The leader may be killed there. */
  atPoint(): void;
  onWrite(request: string): void;
}

function sortOf(method: string, path: string) {
  if (method === "GET") return "read";
  if (path.startsWith(RECORDS)) return "record";
  if (path.includes("/events")) return "event";
  return path.endsWith("/status") ? "status" : "metadata";
}

export class Connection implements Kube {
  readonly clock: World["clock"];
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.clock = parts.world.clock;
  }

  async send<T>(method: string, path: string, { body }: { body?: unknown } = {}): Promise<T> {
    const { world, lives, watches, killed } = this.#parts;
    const [sort, isList] = [sortOf(method, path), method === "GET" && targetOf(path).name === undefined];
    await Promise.resolve();
    this.#checkAlive(sort);
    if (sort !== "read") this.#parts.onWrite(`${method} ${path}`);
    const how = isList && watches.isRefused(path) ? "refused" : this.#faultFor(sort);
    if (how && sort !== "event") world.tell(`  ${method} ${path} is struck: ${how}`);
    if (how === "refused" || how === "outage") throw new KubeError("Kubernetes answered 503: unavailable", 503);
    const arrive = () => this.#arrive(method, path, body);
    if (how === "late") {
      // The connection drops, and the request arrives all the same, after others that were sent later.
      world.meanwhile(() => world.wait(SLOW).then(() => attempt(arrive)));
      throw new KubeError("Cannot reach Kubernetes: socket hang up");
    }
    if (how === "slow") await this.clock.sleep(SLOW, world.ended.signal);
    if (how === "conflict") this.#touch(path);
    const [{ reply, error }, version] = [attempt(arrive), world.changes.length];
    if (how === "slow reply") await this.clock.sleep(SLOW, killed);
    this.#checkAlive(sort);
    if (how === "lost reply") throw new KubeError("Cannot reach Kubernetes: socket hang up");
    if (error) throw error;
    if (isList && !path.includes("/secrets")) lives.noteList(targetOf(path), version);
    for (const object of reply.items ?? [reply]) lives.noteSeen(object);
    return copyOf(reply);
  }

  find<T>(path: string): Promise<T | undefined> {
    return this.send<T>("GET", path).catch((error) => (error.status === 404 ? undefined : Promise.reject(error)));
  }

  stream<T>(path: string, { signal }: { signal?: AbortSignal }, take: (event: T) => void) {
    const { watches, lives, killed } = this.#parts;
    return watches.stream(path, signal, (event) => {
      if (killed.aborted) return;
      lives.noteSeen(event.object);
      take(copyOf(event));
    });
  }

  #checkAlive(sort: string) {
    if (sort !== "read" && sort !== "event") this.#parts.atPoint();
    if (this.#parts.killed.aborted) throw new KubeError("killed");
  }

  #arrive(method: string, path: string, body: unknown): Stored {
    const [{ world }, { namespace = "" }] = [this.#parts, targetOf(path)];
    if (method === "POST" && world.terminating.has(namespace))
      throw new KubeError(`Kubernetes answered 403: namespace ${namespace} is being terminated`, 403);
    return world.request(method, path, body, true);
  }

  /** Another controller writes first. */
  #touch(path: string) {
    const { world } = this.#parts;
    if (!world.get(path)) return;
    const managedFields = [{ manager: `other-${world.changes.length}` }];
    world.request("PATCH", path, { metadata: { managedFields } });
  }

  #faultFor(sort: string) {
    const [{ world, faults }, now] = [this.#parts, this.clock.now()];
    const isDue = ({ to, times, until }: RequestFault) =>
      (to === sort || to === "any") && (until === undefined ? times > 0 : now < until);
    const fault = faults.find(isDue);
    if (!fault || fault.skip-- > 0) return undefined;
    if (fault.how === "outage") fault.until ??= now + OUTAGE;
    // A record that could not be written for a minute is tried again at the next poll.
    if (fault.how === "outage" && sort === "record") world.pollNeededAt = now;
    fault.times--;
    world.count(`requests struck: ${fault.how}`);
    return fault.how;
  }
}

function attempt(request: () => Stored): { reply?: Stored; error?: KubeError } {
  try {
    return { reply: request() };
  } catch (error) {
    if (error instanceof KubeError) return { error };
    throw error;
  }
}
