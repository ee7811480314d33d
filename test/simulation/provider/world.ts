// A small AWS. Every type is created, read, modified and deleted in the same way, and differs as `types.ts` says.
import { SECOND } from "../../../src/model/clock.ts";
import type { Bed } from "../evenkeel-process.ts";
import { createActionOf, fieldsOf, SECRET, TYPES } from "./types.ts";

export type Actor = "evenkeel" | "outsider";

export interface Resource {
  slot: string;
  id: string;
  serial: number;
  maker: Actor;
  createdAt: number;
  /** By path: an argument, `tags.KEY` or `members.MEMBER`. */
  values: Record<string, unknown>;
  /** Who last set each path. */
  writers: Record<string, Actor>;
}

/** A write that is about to take effect. A null value removes a path. */
export interface Write {
  verb: "create" | "modify" | "delete";
  resource: Resource;
  values: Record<string, unknown>;
}

export class AwsError extends Error {}

/** How far a stale read is behind. */
export const STALENESS = 3 * SECOND;

export class World {
  resources: Resource[] = [];
  onWrite: (write: Write) => void = () => undefined;
  readonly #bed: Bed;
  /** What there was until each time. */
  readonly #past: { until: number; text: string }[] = [];
  #serials = 0;

  constructor(bed: Bed) {
    this.#bed = bed;
  }

  of(slot: string, maker?: Actor) {
    return this.resources.filter((one) => one.slot === slot && (maker ?? one.maker) === one.maker);
  }

  /** Undefined if nothing has changed since. */
  stale(): Resource[] | undefined {
    const past = this.#past.find(({ until }) => until > this.#bed.clock.now() - STALENESS);
    return past && JSON.parse(past.text);
  }

  /** `Id` may also be the name of a renamable resource. */
  read(slot: string, { Id }, resources = this.resources) {
    const type = TYPES[slot];
    const resource = this.#find(slot, Id, resources);
    const hidden = fieldsOf(type).flatMap(({ key, unreturned }) => (unreturned ? key : []));
    const Values = Object.fromEntries(Object.entries(resource.values).filter(([key]) => !hidden.includes(key)));
    const Fingerprint = type.isRenamable ? resource.id : `instance-${resource.serial}`;
    return { Id: resource.id, Fingerprint, Status: this.#isCreating(resource) ? "creating" : "available", Values };
  }

  write(actor: Actor, slot: string, action: string, { Id, Values = {} }) {
    const type = TYPES[slot];
    if (action === createActionOf(type)) return this.#create(actor, slot, Values);
    const resource = this.#find(slot, Id);
    if (this.#isCreating(resource)) throw new AwsError("InvalidDBInstanceState");
    if (!action.startsWith("Delete")) return this.#modify(actor, resource, Values);
    // The provider deletes a role's inline policies with it.
    const children = this.childrenOf(resource);
    if (slot === "vpc" && children.length > 0) throw new AwsError("DependencyViolation");
    this.#note(actor, { verb: "delete", resource, values: {} });
    this.remove(resource);
    return {};
  }

  remove(resource: Resource) {
    const gone = [resource, ...this.childrenOf(resource)];
    this.resources = this.resources.filter((one) => !gone.includes(one));
  }

  childrenOf({ slot, id }: Resource) {
    return this.resources.filter(({ slot: other, values }) => {
      const { parent } = TYPES[other];
      return parent?.slot === slot && values[parent.key] === id;
    });
  }

  #isCreating({ slot, createdAt }: Resource) {
    return this.#bed.clock.now() < createdAt + (TYPES[slot].createTime ?? 0) * SECOND;
  }

  #find(slot: string, id: unknown, resources = this.resources) {
    const { isRenamable, name = "" } = TYPES[slot];
    const found = resources.find(
      (one) => one.slot === slot && (one.id === id || (isRenamable && one.values[name] === id)),
    );
    if (!found) throw new AwsError("ResourceNotFound");
    return found;
  }

  /** The resource beside which one with these values cannot exist. */
  #rivalOf(slot: string, values: Resource["values"]) {
    const { name, parent, fields } = TYPES[slot];
    const keys = [name ?? (parent && fields.fixed?.key), parent?.key].filter((key) => key !== undefined);
    return this.of(slot).find((one) => keys.length > 0 && keys.every((key) => one.values[key] === values[key]));
  }

  #create(maker: Actor, slot: string, values: Resource["values"]) {
    const type = TYPES[slot];
    const { name, parent } = type;
    if (parent) this.#find(parent.slot, values[parent.key]);
    const rival = this.#rivalOf(slot, values);
    if (rival && !type.overwrites) throw new AwsError(name ? "EntityAlreadyExists" : "InvalidSubnet.Conflict");
    if (rival) return this.#modify(maker, rival, values);
    const serial = ++this.#serials;
    const given = name && !type.isRenamable && [parent && values[parent.key], values[name]].filter(Boolean).join(":");
    const defaults = fieldsOf(type).map(({ key, values: [first] }) => [key, first]);
    const resource: Resource = {
      ...{ slot, id: given || `${slot}-${serial}x`, serial, maker, createdAt: this.#bed.clock.now() },
      values: { ...Object.fromEntries(defaults), ...values },
      writers: Object.fromEntries(Object.keys(values).map((path) => [path, maker])),
    };
    this.#note(maker, { verb: "create", resource, values });
    this.resources.push(resource);
    return { Id: resource.id, Material: type.generatedSecret && `${SECRET}-${serial}` };
  }

  #modify(actor: Actor, resource: Resource, values: Resource["values"]) {
    const rival = this.#rivalOf(resource.slot, { ...resource.values, ...values });
    if (rival && rival !== resource) throw new AwsError("EntityAlreadyExists");
    this.#note(actor, { verb: "modify", resource, values });
    for (const [path, value] of Object.entries(values)) {
      if (value === null) delete resource.values[path];
      else resource.values[path] = value;
      resource.writers[path] = actor;
    }
    return { Id: resource.id };
  }

  #note(actor: Actor, write: Write) {
    if (actor === "evenkeel") this.#bed.judging(() => this.onWrite(write));
    this.#past.push({ until: this.#bed.clock.now(), text: JSON.stringify(this.resources) });
  }
}
