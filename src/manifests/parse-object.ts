import { addressOf } from "../model/address.ts";
import { asText, type JsonObject, mappingIn } from "../model/json.ts";
import type { Manifest } from "../model/resource.ts";
import { worded } from "../model/wording.ts";
import { COMPOSED, IDENTITY, LAST_APPLIED } from "./annotations.ts";
import { checkFilled, withoutFields } from "./check-filled.ts";
import { checkAnnotationNames } from "./controls.ts";
import type { Dialect, Report } from "./dialect.ts";
import type { Document } from "./documents.ts";
import { type Envelope, isNamespaced, objectSchemaOf } from "./envelope.ts";
import { explainGenerateName } from "./metadata.ts";
import { checkSize } from "./object-size.ts";
import { controllerOf, type Referent } from "./references.ts";
import type { FieldError } from "./schema-errors.ts";
import { refusalOfSecret } from "./secret-fields.ts";
import { fill, isSecretSlot, placeholdersIn, type Template, templatesIn } from "./templates.ts";

/** An object of one of our kinds. `valid` is undefined if it failed its schema; references still find it. */
export interface ParsedObject extends Referent {
  readonly document: Document;
  readonly dialect: Dialect;
  /** Takes paths from the object's root. */
  readonly report: Report;
  readonly templates: readonly Template[];
  readonly valid?: { readonly envelope: Envelope; readonly manifest: Manifest };
}

export function parseObject(document: Document, dialect: Dialect, report: Report): ParsedObject {
  const metadata = mappingIn(document.value, "metadata");
  const namespaced = isNamespaced(dialect.family);
  const namespace = namespaced && typeof metadata.namespace === "string" ? metadata.namespace : undefined;
  const blocks = Object.entries(mappingIn(document.value, "spec"));
  const excess = checkSize(blocks.map(([key, value]) => ({ at: ["spec", key], value })));
  const { composed } = document;
  const templates = excess ? [] : templatesIn(document.value, dialect.family === "evenkeel", report);
  const parsed: ParsedObject = {
    address: addressOf(dialect.target, asText(metadata.name), namespace),
    alias: composed && addressOf(dialect.target, composed.objectName, namespace),
    kind: dialect.target,
    namespace,
    labels: mappingIn(metadata, "labels") as Record<string, string>,
    controller: controllerOf(metadata),
    document,
    dialect,
    report,
    templates: composed && !excess ? [...placeholdersIn(document.value), ...templates] : templates,
  };
  if (dialect.refusal !== undefined) {
    const remedy = `Take it out${worded({ cli: `, or skip it with --serve '!${dialect.target}'`, cluster: "" })}.`;
    report.error(["kind"], `evenkeel cannot serve ${dialect.target}: ${dialect.refusal.replace(/\.$/, "")}. ${remedy}`);
    return parsed;
  }
  if (excess) {
    report.error(excess.path, excess.message);
    return parsed;
  }
  checkAnnotationNames(
    Object.keys(mappingIn(metadata, "annotations")).filter(
      (name) => name !== IDENTITY && !(composed && name === COMPOSED),
    ),
    report,
  );
  if (metadata.namespace !== undefined && !namespaced) {
    report.warn(["metadata", "namespace"], `has no effect: ${dialect.apiVersion} is cluster-scoped`);
  }

  const placeholders = parsed.templates.map((template) => ({
    at: template.at,
    value: fill(template, () => undefined),
  }));
  const refusals = parsed.templates.flatMap((template) => {
    const message =
      template.parts.some(isSecretSlot) &&
      refusalOfSecret(
        dialect,
        template.at,
        fill(template, () => undefined),
      );
    return message ? [{ path: template.at, message }] : [];
  });
  const checked =
    refusals.length > 0 ? { errors: refusals } : checkFilled(objectSchemaOf(dialect), document.value, placeholders);
  if ("errors" in checked) {
    const errors: readonly FieldError[] = checked.errors;
    const dropped = composed?.dropsUnknownFields ? errors.filter(({ isUnknownField }) => isUnknownField) : [];
    for (const { path, message } of dropped) report.warn(path, `${message} It is dropped, as it is under Crossplane.`);
    if (dropped.length > 0) {
      const value = withoutFields(
        document.value,
        dropped.map(({ path }) => path),
      );
      return parseObject({ ...document, value }, dialect, report);
    }
    for (const { path, message, reason } of explainGenerateName(errors, document.value))
      report.error(path, message, reason);
    return parsed;
  }
  const envelope = checked.data;
  const { name, labels } = envelope.metadata;
  const all = metadata.annotations as Manifest["metadata"]["annotations"];
  const { [LAST_APPLIED]: _lastApplied, [IDENTITY]: _identity, ...annotations } = all ?? {};
  const manifest: Manifest = {
    apiVersion: dialect.apiVersion,
    kind: dialect.kind,
    metadata: { name, namespace, labels, annotations: all && annotations },
    spec: mappingIn(document.value, "spec") as JsonObject,
  };
  return { ...parsed, valid: { envelope, manifest } };
}
