// Property paths, as in `ignoreChanges` and a detailed diff: `tags[0].key`, `variables["a.b"]`, `rules[*].id`.

import type { Shape } from "../../kinds/cloudcontrol/schema/shape.ts";
import { UserError } from "../../model/user-error.ts";
import { cloudFormationNameIn, type NamedSchema, pulumiNameIn, shapeIn } from "./properties.ts";

/** Names and list positions. `*` stands for any one of them. */
export type Path = readonly (string | number)[];

const SEGMENT = /\[(\d+)\]|\[(\*)\]|\["((?:\\"|[^"])*)"\]|(?:^|\.)([^.[]+)/gy;

export function parsePath(text: string): Path {
  const matches = [...text.matchAll(SEGMENT)];
  if (text === "" || text.startsWith(".") || matches.map(([whole]) => whole).join("") !== text) {
    throw new UserError(`${JSON.stringify(text)} is not a property path. Write it like tags[0].key or map["a.b"].`);
  }
  return matches.map(([, index, any, quoted, name]) =>
    index === undefined ? (any ?? name ?? (quoted ?? "").replaceAll('\\"', '"')) : Number(index),
  );
}

export function formatPath(path: Path): string {
  const parts = path.map((key, at) => {
    if (typeof key === "number" || key === "*") return `[${key}]`;
    if (!/^[A-Za-z_]\w*$/.test(key)) return `["${key.replaceAll('"', '\\"')}"]`;
    return at === 0 ? key : `.${key}`;
  });
  return parts.join("");
}

function shapeUnder(shape: Shape, key: string | number): Shape {
  return typeof key === "number" || (key === "*" && shape.types.has("array")) ? shape.items : shapeIn(shape, key);
}

/** Undefined if the type has no such property. */
export function pathToCloudFormation({ root }: NamedSchema, path: Path): Path | undefined {
  const converted: (string | number)[] = [];
  let shape = root;
  for (const key of path) {
    const name = typeof key === "number" || key === "*" ? key : cloudFormationNameIn(shape, key);
    if (name === undefined) return undefined;
    converted.push(name);
    shape = shapeUnder(shape, name);
  }
  return converted;
}

export function pathToPulumi({ root }: NamedSchema, path: Path): Path {
  let shape = root;
  return path.map((key) => {
    const name = typeof key === "number" ? key : pulumiNameIn(shape, key);
    shape = shapeUnder(shape, key);
    return name;
  });
}

/** For messages. The Cloud Control kind labels a list's members, as in `Replicas[eu-west-1].Tags`, and labels stay. */
export function fieldToPulumi({ root }: NamedSchema, field: string): string {
  let shape = root;
  return field.replace(/\[("(?:[^"\\]|\\.)*"|[^\]]*)\]|[^.[]+/g, (segment, label: string | undefined) => {
    const holder = shape;
    if (label === undefined) {
      shape = holder.property(segment);
      return pulumiNameIn(holder, segment);
    }
    shape = holder.types.has("array") ? holder.items : holder.property(label.replace(/^"|"$/g, ""));
    return segment.replace(/^\[#/, "[");
  });
}
