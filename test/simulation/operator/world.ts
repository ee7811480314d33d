// What the parts of one history share: the cluster, the sandbox, the clock and the story so far.

import type { Change, Stored } from "../../operator/fake-kube.ts";
import { HOME, OperatorRig } from "../../operator/operator-rig.ts";
import type { StoryLine } from "../transcript.ts";
import { type BrokenPromise, Violation } from "../violation.ts";
import type { Excuse } from "./excuses.ts";
import { credentialsIn, DISK, type Namespace, OBJECTS, pathTo, type Slot, UPBOUND, type Who } from "./objects.ts";
import type { Scenario } from "./scenario.ts";

export const RECORDS = `/api/v1/namespaces/${HOME}/secrets`;

export const addressIn = ({ metadata }: Stored): string => metadata.annotations?.["evenkeel.dev/address"] ?? "";

export interface Logged extends Change {
  at: number;
  isOperators: boolean;
}

export class World {
  readonly rig = new OperatorRig({ serve: [UPBOUND], sandbox: { speed: 12 } });
  readonly clock = this.rig.clock;
  readonly sandbox = this.rig.sandbox;
  readonly scenario: Scenario;
  readonly story: StoryLine[] = [];
  readonly counts = new Map<string, number>();
  /** The changes to the cluster since the history began, by their resource versions. */
  readonly changes: Logged[] = [];
  readonly listeners = new Set<(change: Logged) => void>();
  /** The namespaces that are being deleted. */
  readonly terminating = new Set<string>();
  /** The index of the present leader's first call to AWS. */
  firstCall = 0;
  /** When something last happened that only a poll corrects. */
  pollNeededAt = 0;
  hasLostRecords = false;
  /** When a person last put back an older copy of a record. */
  rolledBackAt = 0;
  /** The objects whose own records were rolled back. */
  readonly rolledBack = new Set<Who>();
  /** Aborts when the history ends, with the error that has ended it, if any. */
  readonly ended = new AbortController();
  failure: Error | undefined;
  readonly #excused = new Set<string>();
  readonly #tasks = new Set<Promise<unknown>>();
  #isOperator = false;

  constructor(scenario: Scenario) {
    this.scenario = scenario;
    this.sandbox.addSchema(DISK);
    this.rig.kube.onChange = (change) => {
      const logged = { ...change, at: this.clock.now(), isOperators: this.#isOperator };
      this.changes[Number(change.object.metadata.resourceVersion)] = logged;
      for (const listener of this.listeners) listener(logged);
    };
  }

  get(path: string): Stored | undefined {
    return this.rig.kube.get(path);
  }

  objects(): { who: Who; object: Stored }[] {
    const all = (Object.keys(OBJECTS) as Who[]).map((who) => ({ who, object: this.get(pathTo(who)) }));
    return all.filter(({ object }) => object);
  }

  /** The operator's Secrets. */
  records(): Stored[] {
    return this.request("GET", RECORDS).items;
  }

  /** An object's own record, and those of its deposed resources. */
  recordsOf(who: Who): Stored[] {
    const { namespace, name } = OBJECTS[who];
    return this.records().filter((one) => addressIn(one).includes(`/${namespace}/${name}`));
  }

  hasCredentials(namespace: Namespace) {
    return credentialsIn(namespace, this.scenario.credentials).every(([path]) => this.get(path));
  }

  /** A request that takes effect at once. */
  request(method: string, path: string, body?: unknown, isOperators = false): Stored {
    this.#isOperator = isOperators;
    return this.rig.kube.handle(method, path, body);
  }

  create(path: string, object: object) {
    this.request("POST", path.slice(0, path.lastIndexOf("/")), object);
  }

  tell(text: string) {
    const time = new Date(this.clock.now()).toISOString().slice(11, 23);
    this.story.push({ call: this.sandbox.calls.length, text: `${time} ${text}` });
  }

  count(name: string, amount = 1) {
    this.counts.set(name, (this.counts.get(name) ?? 0) + amount);
  }

  /** Each excuse is counted once for a slot. */
  excuse(slot: Slot, excuse: Excuse) {
    if (this.#excused.has(`${slot} ${excuse}`)) return;
    this.#excused.add(`${slot} ${excuse}`);
    this.count(excuse);
    this.tell(`${slot} is excused: ${excuse}`);
  }

  /** It does not throw, since a judge may be running within one of the operator's calls. */
  fail(promise: BrokenPromise, what: string) {
    this.end(new Violation(promise, what));
  }

  end(error?: Error) {
    if (this.ended.signal.aborted) return;
    this.failure = error;
    this.tell("the history ends");
    this.ended.abort();
  }

  /** Throws once the history has ended. */
  async wait(milliseconds: number) {
    if (milliseconds > 0) await this.clock.sleep(milliseconds, this.ended.signal);
    this.ended.signal.throwIfAborted();
  }

  /** Runs beside the steps. */
  meanwhile(work: () => Promise<unknown>) {
    const task = work()
      .catch((error) => this.end(error))
      .finally(() => this.#tasks.delete(task));
    this.#tasks.add(task);
  }

  async idle() {
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }
}
