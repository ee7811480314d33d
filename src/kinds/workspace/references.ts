import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { isObject, leavesOf } from "../../model/json.ts";
import { readIfThere } from "./state/state-file.ts";
import { type Item, itemsIn, stringsIn } from "./tofu/hcl.ts";

/** A top-level block of a module, with each argument and nested block. */
interface Block {
  readonly type: string;
  readonly labels: readonly string[];
  readonly items: readonly Item[];
}

interface Expression {
  readonly texts: string[];
  readonly uses: string[];
}

const SOURCE_FILE = /^[^.].*\.(tf|tofu)(\.json)?$/;
const LABEL_COUNTS: Readonly<Record<string, number>> = {
  locals: 0,
  module: 1,
  output: 1,
  resource: 2,
  data: 2,
  ephemeral: 2,
};
/** It looks ahead, so that a reference within another's index is found too. */
const REFERENCE =
  /(?<![\p{L}\p{N}_.])(?=([\p{L}_][\p{L}\p{N}_-]{0,200}(?:\.[\p{L}\p{N}_*-]+|\[[^[\]]{0,200}\]){1,8}))/gu;
const NOT_VALUES = ["depends_on", "lifecycle", "provider", "providers", "description", "precondition"];

/** The mappings that lie `depth` keys down, with those keys. JSON may have a list of mappings at any level. */
function nested(value: unknown, depth: number, labels: string[] = []): [string[], Record<string, unknown>][] {
  return [value]
    .flat()
    .filter(isObject)
    .flatMap((mapping): [string[], Record<string, unknown>][] =>
      depth === 0
        ? [[labels, mapping]]
        : Object.entries(mapping).flatMap(([key, inner]) => nested(inner, depth - 1, [...labels, key])),
    );
}

function jsonBlocksIn(text: string): Block[] {
  const itemsOf = (name: string, value: unknown): Item[] =>
    name === "dynamic"
      ? nested(value, 1).map(([labels, body]) => ({ name, labels, text: JSON.stringify(body) }))
      : [{ name, labels: [], text: JSON.stringify(value) }];
  const root: unknown = JSON.parse(text);
  return Object.entries(LABEL_COUNTS).flatMap(([type, count]) =>
    nested(isObject(root) ? root[type] : undefined, count).map(([labels, body]) => ({
      type,
      labels,
      items: Object.entries(body).flatMap(([name, value]) => itemsOf(name, value)),
    })),
  );
}

function hclBlocksIn(text: string): Block[] {
  return itemsIn(text)
    .filter(({ name }) => Object.hasOwn(LABEL_COUNTS, name))
    .map(({ name, labels, text: body }) => ({ type: name, labels, items: itemsIn(body) }));
}

/** `owner` is the block that `each` and `self` refer to. */
function referencesIn(text: string, prefix: string, owner: string): string[] {
  return [...text.matchAll(REFERENCE)].map(([, traversal = ""]) => {
    const steps = traversal.replace(/\[[^\]]*\]|\.\*|\.\d+\b/g, "").split(".");
    const [root, name, member] = steps;
    if (root === "each") return `${owner}.for_each`;
    if (root === "self") return `${owner}.${name}`;
    if (root === "module" && member !== undefined) return `${prefix}module.${name}.output.${member}`;
    return prefix + steps.slice(0, root === "var" || root === "local" ? 2 : 3).join(".");
  });
}

/**
 * Which values of a module, and of the modules that it calls, are computed from which. Each is named as the root module
 * would: `var.size`, `module.db.local.name`, `aws_db_instance.main.password`, `output.url`. It is read from the source,
 * because the JSON of a plan leaves out locals and dynamic blocks.
 */
export class References {
  readonly #expressions = new Map<string, Expression>();
  readonly #literals = new Set<string>();
  /** What is defined in a secret file, or reads one. */
  readonly #secret: string[] = [];
  readonly #secretFiles: readonly string[];

  /** `data` is the tool's data folder, after `init`. `secretFiles` are the names of those beside the root module. */
  constructor(entry: string, data: string, secretFiles: readonly string[]) {
    this.#secretFiles = secretFiles;
    const manifest: { Modules?: { Key: string; Dir: string }[] } = JSON.parse(
      readIfThere(join(data, "modules", "modules.json")) ?? "{}",
    );
    this.#read("", entry);
    for (const { Key, Dir } of manifest.Modules ?? [])
      if (Key !== "") this.#read(`module.${Key.replaceAll(".", ".module.")}.`, resolve(entry, Dir));
  }

  /** Whether the module's own source has this string, which is then no secret. */
  isLiteral(text: string): boolean {
    return this.#literals.has(text);
  }

  /** These variables of the root module, and all that is computed from them or from a secret file. */
  derivedFrom(variables: Iterable<string>): Set<string> {
    const users = new Map<string, string[]>();
    for (const [user, { uses }] of this.#expressions)
      for (const used of uses) users.get(used)?.push(user) ?? users.set(used, [user]);
    const derived = new Set([...this.#secret, ...[...variables].map((name) => `var.${name}`)]);
    for (const used of derived) for (const user of users.get(used) ?? []) derived.add(user);
    return derived;
  }

  /** These references and all that they are computed from, each with its source text. */
  expressionsBehind(references: Iterable<string>): Map<string, readonly string[]> {
    const reached = new Set(references);
    for (const user of reached) for (const used of this.#expressions.get(user)?.uses ?? []) reached.add(used);
    return new Map([...reached].map((reference) => [reference, this.#expressions.get(reference)?.texts ?? []]));
  }

  #read(prefix: string, folder: string): void {
    // The list of modules may still have one that is no longer called.
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
    for (const name of readdirSync(folder).sort()) {
      const file = join(folder, name);
      if (!SOURCE_FILE.test(name) || !statSync(file, { throwIfNoEntry: false })?.isFile()) continue;
      const [text, isSecret] = [readFileSync(file, "utf8"), prefix === "" && this.#secretFiles.includes(name)];
      try {
        const isJson = name.endsWith(".json");
        for (const block of isJson ? jsonBlocksIn(text) : hclBlocksIn(text)) this.#addBlock(prefix, block, isSecret);
        if (isSecret) continue;
        for (const literal of isJson ? leavesOf(JSON.parse(text)) : stringsIn(text)) this.#literals.add(literal);
      } catch (error) {
        // The tool reports invalid JSON itself, with its line.
        if (!(error instanceof SyntaxError)) throw error;
      }
    }
  }

  #addBlock(prefix: string, { type, labels, items }: Block, isSecret: boolean): void {
    const owner = prefix + [...(type === "resource" ? [] : [type === "locals" ? "local" : type]), ...labels].join(".");
    if (type === "output" && prefix !== "") this.#define(prefix.slice(0, -1)).uses.push(owner);
    // This built-in resource returns its input.
    if (labels[0] === "terraform_data") this.#define(`${owner}.output`).uses.push(`${owner}.input`);
    for (const { name: itemName, labels: [label] = [], text } of items) {
      const name = itemName === "dynamic" ? (label ?? itemName) : itemName;
      // A resource may have an argument that is named `description`.
      if (NOT_VALUES.includes(name) && type !== "locals" && (name !== "description" || type === "output")) continue;
      const reference = `${owner}.${type === "module" && name !== "for_each" ? "var." : ""}${name}`;
      const { texts, uses } = this.#define(reference);
      texts.push(text);
      for (const used of referencesIn(text, prefix, owner)) uses.push(used);
      if (type !== "locals" && type !== "module") this.#define(owner).uses.push(reference);
      if (isSecret || (/file/.test(text) && this.#secretFiles.some((file) => text.includes(file))))
        this.#secret.push(reference);
    }
  }

  #define(reference: string): Expression {
    const expression = this.#expressions.get(reference) ?? { texts: [], uses: [] };
    this.#expressions.set(reference, expression);
    return expression;
  }
}
