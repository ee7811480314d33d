import type { Json, JsonObject } from "../../../model/json.ts";
import { namesIn, type SchemaDocument } from "./document.ts";
import { pairOf } from "./lists.ts";
import type { Shape } from "./shape.ts";
import { entriesOf, fieldOf, isList, isMap, isScalar, valueAt, withValueAt } from "./values.ts";

export interface Tagging {
  readonly onCreate: boolean;
  readonly updatable: boolean;
  /** False where the tags are write-only, so that a missing owner tag proves nothing. */
  readonly readable: boolean;
}

/** Reads and writes tags in a type's own form: a map, or a list of pairs. */
export class TagProperty {
  readonly tagging: Tagging;
  readonly #names: readonly string[];
  readonly #shape: Shape;
  readonly #pair: { readonly key: string; readonly value: string };

  /** Undefined for an untaggable type, and for tags inside a list, which have no one place. */
  static of(document: SchemaDocument, root: Shape): TagProperty | undefined {
    const { taggable = document.taggable ?? true, tagProperty = "Tags" } = document.tagging ?? {};
    const stated = namesIn(tagProperty);
    const shapeAt = (path: readonly string[]): Shape => path.reduce((at, name) => at.property(name), root);
    // CloudFront wraps its lists.
    const names = shapeAt(stated).propertyNames.includes("Items") ? [...stated, "Items"] : stated;
    const shape = shapeAt(names);
    if (!taggable || !shape.isDescribed || shape.is("readOnly")) return undefined;
    return new TagProperty(document, names, shape);
  }

  private constructor({ tagging }: SchemaDocument, names: readonly string[], shape: Shape) {
    this.#names = names;
    this.#shape = shape;
    this.#pair = pairOf(shape.items) ?? { key: "Key", value: "Value" };
    this.tagging = {
      onCreate: tagging?.tagOnCreate ?? true,
      updatable: (tagging?.tagUpdatable ?? true) && !shape.is("createOnly"),
      readable: !shape.is("writeOnly"),
    };
  }

  read(state: JsonObject): Record<string, string> {
    const tags = valueAt(state, this.#names);
    const { key, value } = this.#pair;
    const pairs = isList(tags)
      ? tags.map((tag) => [fieldOf(tag, key), fieldOf(tag, value) ?? ""])
      : entriesOf(isMap(tags) ? tags : {});
    return Object.fromEntries(pairs.filter((pair) => pair.every(isScalar)).map((pair) => pair.map(String)));
  }

  /** Null takes the tag off. */
  write(state: JsonObject, key: string, value: string | null): JsonObject {
    if ((fieldOf(this.read(state), key) ?? null) === value) return state;
    const tags = valueAt(state, this.#names) ?? (this.#shape.types.has("array") ? [] : {});
    if (isList(tags)) {
      const others = tags.filter((tag) => fieldOf(tag, this.#pair.key) !== key);
      return withValueAt(state, this.#names, value === null ? others : [...others, this.#member(key, value)]);
    }
    const others = entriesOf(isMap(tags) ? tags : {}).filter(([name]) => name !== key);
    return withValueAt(state, this.#names, Object.fromEntries(value === null ? others : [...others, [key, value]]));
  }

  /** A tag may need a switch too, such as an Auto Scaling group's `PropagateAtLaunch`. */
  #member(key: string, value: string): Json {
    const { items } = this.#shape;
    const switches = items.required.filter((name) => items.property(name).types.has("boolean"));
    const off = Object.fromEntries(switches.map((name) => [name, false]));
    return { [this.#pair.key]: key, [this.#pair.value]: value, ...off };
  }
}
