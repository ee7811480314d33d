import { type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import { isSecret } from "../../manifests/documents.ts";
import { type JsonObject, leavesOf } from "../../model/json.ts";
import { Redactor } from "../../model/redaction/redactor.ts";
import { SHORTEST } from "../../model/redaction/text-set.ts";
import type { Desired } from "../step.ts";
import { Unknown, type Value } from "../value.ts";
import { secretDataOf } from "./objects.ts";

const MASK = "(sensitive)";
const LONGEST_MESSAGE = 2000;

/** Keeps the Secrets that functions are given, in one run of a pipeline, out of its messages and its resources. */
export class SecretGuard {
  readonly #publicValues: readonly (Value | undefined)[];
  readonly #secrets = new Set<JsonObject>();
  readonly #inMessages = new Redactor();
  readonly #inResources = new Redactor((text) => this.#isPublic(text));
  #publicText: string | undefined;

  /** A Secret often holds a region or a user name too. What `publicValues` spell out anyway may be in any resource. */
  constructor(publicValues: readonly (Value | undefined)[]) {
    this.#publicValues = publicValues;
  }

  add(object: JsonObject): void {
    if (!isSecret(object) || this.#secrets.has(object)) return;
    this.#secrets.add(object);
    for (const encoded of Object.values(secretDataOf(object))) {
      const value = Buffer.from(encoded, "base64").toString();
      // Bytes that are not text can be printed only in base64.
      for (const text of value.includes("\ufffd") ? [value, encoded] : [value]) {
        this.#inMessages.add(text);
        const isCommon = text.length < SHORTEST || /^(true|false|null)$/i.test(text) || this.#isPublic(text);
        if (!isCommon) this.#inResources.add(text);
      }
    }
  }

  redact(message: string): string {
    return this.#secrets.size === 0 ? message : this.#inMessages.redact(message, MASK);
  }

  /** It is cut only once it is redacted, since part of a secret might not be recognised. */
  printable(message: string): string {
    const text = this.redact(message);
    return text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}...` : text;
  }

  /** Where a secret has been copied to, in words. */
  findCopy({ composite, resources }: Desired): string | undefined {
    if (this.#secrets.size === 0) return undefined;
    const inComposite = this.#pathTo(composite);
    if (inComposite) return `${formatPath(inComposite)} of the composite resource`;
    for (const [name, { resource }] of resources) {
      if (this.#holds(name)) return "the name of a resource";
      const path = this.#pathTo(isSecret(resource) ? { ...resource, data: null, stringData: null } : resource);
      if (path) return `${formatPath(path)} of the resource "${name}"`;
    }
    return undefined;
  }

  #isPublic(text: string): boolean {
    this.#publicText ??= leavesOf(this.#publicValues).join("\0");
    return this.#publicText.includes(text);
  }

  #holds(text: string): boolean {
    return this.#inResources.redact(text, MASK) !== text;
  }

  #pathTo(value: Value | undefined): FieldPath | undefined {
    if (value instanceof Unknown) return this.#pathTo(value.text);
    if (typeof value === "string" || typeof value === "number") return this.#holds(String(value)) ? [] : undefined;
    if (typeof value !== "object" || value === null) return undefined;
    for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (typeof key === "string" && this.#holds(key)) return [MASK];
      const path = this.#pathTo(member);
      if (path) return [key, ...path];
    }
    return undefined;
  }
}
