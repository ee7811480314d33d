// What people and Kubernetes' own controllers do to the objects.
import { MINUTE, SECOND } from "../../../src/model/clock.ts";
import { digestOf } from "../../../src/model/json.ts";
import {
  credentialsIn,
  manifestOf,
  type Namespace,
  OBJECTS,
  PLAIN,
  pathTo,
  type Settings,
  settingsOf,
  type Who,
} from "./objects.ts";
import type { StepOf } from "./scenario.ts";
import type { World } from "./world.ts";

/** For how long someone waits for an object to go, in order to create it again. */
const PATIENCE = MINUTE;

export class User {
  readonly #world: World;
  readonly #namespaces = new Set<Namespace>();
  /** Those whose contents have yet to be deleted to the last. */
  readonly #emptying = new Set<string>();

  constructor(world: World) {
    this.#world = world;
    world.listeners.add(({ type }) => type === "DELETED" && this.#finishNamespaces());
  }

  /** Creates an object or edits it, and leaves what others have written to it. */
  apply(who: Who, ...changes: Partial<Settings>[]) {
    const [world, path] = [this.#world, pathTo(who)];
    const old = world.get(path);
    if (!old && !this.open(OBJECTS[who].namespace)) return;
    const settings = Object.assign({}, old ? settingsOf(old) : PLAIN, ...changes);
    const manifest = manifestOf(who, settings, world.scenario.credentials);
    if (!old) return world.create(path, manifest);
    const annotations = { ...old.metadata.annotations, ...manifest.metadata.annotations };
    world.request("PUT", path, { ...old, metadata: { ...old.metadata, annotations }, spec: manifest.spec });
  }

  /** Creates a namespace, with its credentials, unless it exists. False if it is being deleted. */
  open(namespace: Namespace) {
    if (this.#world.terminating.has(namespace)) return false;
    if (!this.#namespaces.has(namespace)) this.putBackCredentials(namespace);
    this.#namespaces.add(namespace);
    return true;
  }

  putBackCredentials(namespace: Namespace) {
    const world = this.#world;
    if (world.terminating.has(namespace)) return;
    for (const [path, object] of credentialsIn(namespace, world.scenario.credentials))
      if (!world.get(path)) world.create(path, object);
  }

  delete(path: string) {
    if (this.#world.get(path)) this.#world.request("DELETE", path);
  }

  async recreate({ who, gap, changes }: StepOf<"recreate">) {
    const [world, path] = [this.#world, pathTo(who)];
    const old = world.get(path);
    if (!old) return;
    this.delete(path);
    for (let waited = 0; world.get(path) && waited < PATIENCE; waited += SECOND) await world.wait(SECOND);
    await world.wait(gap);
    if (world.get(path)) return;
    world.tell(`${who} is created again`);
    world.count("objects created again");
    this.apply(who, settingsOf(old), ...changes);
  }

  /** The new object comes first, as the docs ask. */
  async rename({ to, gap, changes }: StepOf<"rename">) {
    const world = this.#world;
    const from = world.objects().find(({ who }) => who !== to && OBJECTS[who].slot === "orders");
    if (!from || world.get(pathTo(to))) return;
    const adopt = OBJECTS[from.who].namespace !== OBJECTS[to].namespace;
    this.apply(to, settingsOf(from.object), { adopt }, ...changes);
    await world.wait(gap);
    world.tell(`${from.who} is deleted`);
    world.count("renames");
    this.delete(pathTo(from.who));
  }

  removeFinalizer({ who, deletes }: Pick<StepOf<"remove the finalizer">, "who" | "deletes">) {
    const [world, path] = [this.#world, pathTo(who)];
    if (deletes === "before") this.delete(path);
    if (world.get(path)) world.request("PATCH", path, { metadata: { finalizers: null } });
    if (deletes === "after") this.delete(path);
  }

  /** Asks for a replacement, or adds or drops the index, and soon approves whatever asks for that. */
  async loseData({ who, part, approves }: StepOf<"lose data">) {
    const old = this.#world.get(pathTo(who));
    if (!old) return;
    const { shape, index } = settingsOf(old);
    this.apply(who, part === "index" && who !== "disk" ? { index: !index } : { shape: shape === "a" ? "b" : "a" });
    if (!approves) return;
    await this.#world.wait(2 * SECOND);
    this.#world.tell("whatever asks for approval is approved");
    this.approve();
  }

  /** Approves whatever asks for it. */
  approve() {
    for (const { who, object } of this.#world.objects())
      if (object.status?.approvalDigest) this.apply(who, { approve: object.status.approvalDigest });
  }

  async deleteCredentials({ namespace, part, lasts }: StepOf<"delete credentials">) {
    const world = this.#world;
    for (const [path] of credentialsIn(namespace, world.scenario.credentials).slice(part, part + 1)) this.delete(path);
    await world.wait(lasts);
    if (this.#namespaces.has(namespace)) this.putBackCredentials(namespace);
  }

  /** As the namespace controller does: nothing new may come, and all that is there is deleted, in any order. */
  async deleteNamespace({ namespace, order, gap }: Omit<StepOf<"delete the namespace">, "do" | "after">) {
    const world = this.#world;
    if (!this.#namespaces.delete(namespace)) return;
    for (const set of [world.terminating, this.#emptying]) set.add(namespace);
    world.count("namespaces deleted");
    const objects = world.objects().filter(({ who }) => OBJECTS[who].namespace === namespace);
    const paths = [
      ...objects.map(({ who }) => pathTo(who)),
      ...credentialsIn(namespace, world.scenario.credentials).map(([path]) => path),
    ];
    for (const path of paths.sort((a, b) => digestOf([order, a]).localeCompare(digestOf([order, b])))) {
      world.tell(`Kubernetes deletes ${path}`);
      this.delete(path);
      await world.wait(gap);
    }
    this.#emptying.delete(namespace);
    this.#finishNamespaces();
  }

  #finishNamespaces() {
    const world = this.#world;
    for (const namespace of world.terminating) {
      const isEmpty = world.objects().every(({ who }) => OBJECTS[who].namespace !== namespace);
      if (isEmpty && !this.#emptying.has(namespace)) world.terminating.delete(namespace);
    }
  }
}
