import { cached } from "../../model/collections.ts";
import { digestOf } from "../../model/json.ts";
import type { ResourceCall } from "../contract.ts";
import { withoutSecrets } from "../names/plain.ts";
import type { PrivateOutput } from "../state/private-output.ts";
import type { PropertyMap } from "../values.ts";

interface Entry {
  readonly id: string;
  readonly privateOutput?: PrivateOutput;
  readonly outputs?: PropertyMap;
}

const keyOf = ({ token }: ResourceCall, id: string): string => `${token} ${id}`;

/** Pulumi's own provider writes no private output, so only the outputs tell two of its entries apart. */
const instanceOf = ({ privateOutput, outputs = {} }: Entry): string =>
  privateOutput?.instance ?? digestOf(withoutSecrets(outputs));

/** What the calls so far have shown of Pulumi's state. Pulumi calls Diff for each entry that stays, unless it is not targeted. */
export class Instances {
  /** The URNs whose name the program leaves to the provider. */
  readonly autoNamed = new Set<string>();
  /** The owner tags of its entries. No create of this run can be one of theirs. */
  readonly ownerTags = new Set<string>();
  readonly #idByUrn = new Map<string, string>();
  /** By type and id: the entries that the program has. */
  readonly #current = new Map<string, Set<string>>();

  /** For a resource that the program still has. */
  noteDeclared(call: ResourceCall, entry: Entry): void {
    this.#idByUrn.set(call.urn, entry.id);
    this.noteReported(call, entry);
  }

  noteReported(call: ResourceCall, entry: Entry): void {
    this.#sharing(call, entry).add(instanceOf(entry));
  }

  noteDeleted(call: ResourceCall, entry: Entry): void {
    this.#sharing(call, entry).delete(instanceOf(entry));
  }

  /** The id of what a Create of this URN would replace. */
  predecessorOf(urn: string): string | undefined {
    return this.#idByUrn.get(urn);
  }

  /** Whether an entry of Pulumi's state that is to stay has this id. */
  isInUse(call: ResourceCall, entry: Entry): boolean {
    return this.#sharing(call, entry).size > 0;
  }

  #sharing(call: ResourceCall, { id }: Entry): Set<string> {
    return cached(this.#current, keyOf(call, id), () => new Set());
  }
}
