// The scripted composition function. It composes each of its resources only once that one's source exists.
import type { Answer, FunctionRequest } from "../../../src/compose/pipeline/messages.ts";
import { resourceOf } from "./manifests.ts";
import type { Round } from "./scenario.ts";

const NO_REQUIREMENTS = { extraResources: {}, resources: {}, schemas: {} };

function outputOf(resource) {
  const { arn, properties = "{}" } = resource?.status?.atProvider ?? {};
  const { Arn, Id } = JSON.parse(properties);
  return arn ?? Arn ?? Id;
}

export function runFunction(request: FunctionRequest, fault: Round["functionFault"]): Answer {
  if (fault?.type === "error") return { failure: "failed with INTERNAL: injected" };
  if (fault?.type === "unreachable") return { failure: "cannot be reached.", isUnreachable: true };
  // As over the wire.
  const { observed, desired, input, context } = JSON.parse(JSON.stringify(request));
  const { spec, status = {} } = observed.composite.resource;
  // A fatal result comes with what has been composed so far.
  for (const template of fault ? [] : input.templates) {
    const { key, part, label, nested, source } = template;
    const from = source && (nested ? spec.values : status)?.[source];
    if (source && !from) continue;
    desired.resources[key] = { resource: resourceOf(template, `${spec.owner}.${label}`, from) };
    const { resource } = desired.composite;
    resource.status = { ...resource.status, [part]: outputOf(observed.resources[key]?.resource) };
  }
  const results = fault ? [{ severity: "fatal", message: "injected" }] : [];
  const reply = { desired, context, results, conditions: [], requirements: NO_REQUIREMENTS };
  return { reply: JSON.parse(JSON.stringify(reply)) };
}
