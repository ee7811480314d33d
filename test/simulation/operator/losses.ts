// Records that are deleted or rolled back, and objects that are restored from a backup.
import type { Stored } from "../../operator/fake-kube.ts";
import { OBJECTS, pathTo, type Who } from "./objects.ts";
import type { StepOf } from "./scenario.ts";
import type { User } from "./user.ts";
import { addressIn, RECORDS, type World } from "./world.ts";

/** An object as a backup tool writes it back: with its annotations and finalizers, and with no uid and no status. */
function restorable({
  status: _status,
  metadata: { name, namespace, labels, annotations, finalizers },
  ...rest
}: Stored) {
  return { ...rest, metadata: { name, namespace, labels, annotations, finalizers } };
}

const pathOf = ({ metadata }: Stored) => `${RECORDS}/${metadata.name}`;

export class Losses {
  readonly #world: World;
  readonly #user: User;
  #backup: { objects: { who: Who; object: Stored }[]; records: Stored[] } | undefined;

  constructor(world: World, user: User) {
    [this.#world, this.#user] = [world, user];
  }

  backUp() {
    const objects = this.#world.objects().filter(({ object }) => !object.metadata.deletionTimestamp);
    this.#backup = { objects, records: this.#world.records() };
    return this.#backup;
  }

  /** Deletes an object's records, or puts back the copy of so many writes ago. */
  loseRecord({ who, back }: StepOf<"lose a record">) {
    const [world, { namespace, name }] = [this.#world, OBJECTS[who]];
    if (back === 0) return this.#delete(world.recordsOf(who));
    const copies = world.changes.filter(
      ({ object, type, isOperators }) =>
        isOperators && type !== "DELETED" && addressIn(object).endsWith(`/${namespace}/${name}`),
    );
    const copy = copies.at(-1 - back) ?? copies[0];
    if (!copy) return;
    const [path, body] = [pathOf(copy.object), restorable(copy.object)];
    world.count("records rolled back");
    // Objects of two API groups share an address.
    for (const [one, other] of Object.entries(OBJECTS))
      if (other.namespace === namespace && other.name === name) world.rolledBack.add(one as Who);
    world.rolledBackAt = world.clock.now();
    if (world.get(path)) world.request("PUT", path, body);
    else world.create(path, body);
  }

  loseAllRecords() {
    this.#delete(this.#world.records());
  }

  /** Every object vanishes, and those of the last backup come back. Without one, they come back as they were. */
  restore({ records }: StepOf<"restore">) {
    const [world, backup] = [this.#world, this.#backup ?? this.backUp()];
    for (const { who } of world.objects()) this.#user.removeFinalizer({ who, deletes: "after" });
    if (records !== "kept") this.loseAllRecords();
    if (records === "restored") for (const one of backup.records) world.create(pathOf(one), restorable(one));
    if (records === "restored") world.rolledBackAt = world.clock.now();
    for (const { who, object } of backup.objects) {
      if (!this.#user.open(OBJECTS[who].namespace)) continue;
      world.count("objects restored with a new uid");
      world.create(pathTo(who), restorable(object));
    }
  }

  #delete(records: Stored[]) {
    this.#world.count("records deleted", records.length);
    for (const record of records) this.#world.request("DELETE", pathOf(record));
  }
}
