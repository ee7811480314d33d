import type { ResourceCall } from "../contract.ts";
import type { Memo } from "../state/memo.ts";

interface Entry {
  readonly id: string;
  readonly memo?: Memo;
}

const keyOf = ({ token }: ResourceCall, id: string): string => `${token} ${id}`;

/** What the calls so far have shown of Pulumi's state. Pulumi always calls Check and Diff before it replaces or deletes. */
export class Instances {
  /** The URNs whose name the program leaves to the provider. */
  readonly autoNamed = new Set<string>();
  readonly #idByUrn = new Map<string, string>();
  /** By type and id: the instance that the program has now. */
  readonly #current = new Map<string, string | undefined>();

  /** For a resource that the program still has. */
  noteDeclared(call: ResourceCall, entry: Entry): void {
    this.#idByUrn.set(call.urn, entry.id);
    this.noteReported(call, entry);
  }

  noteReported(call: ResourceCall, { id, memo }: Entry): void {
    this.#current.set(keyOf(call, id), memo?.instance);
  }

  /** The id of what a Create of this URN would replace. */
  predecessorOf(urn: string): string | undefined {
    return this.#idByUrn.get(urn);
  }

  /** Whether another entry of Pulumi's state, which is to stay, has the same id. */
  hasSuccessor(call: ResourceCall, { id, memo }: Entry): boolean {
    const key = keyOf(call, id);
    return this.#current.has(key) && this.#current.get(key) !== memo?.instance;
  }
}
