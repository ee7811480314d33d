import { UserError } from "../../model/user-error.ts";
import { PartialFailure } from "../contract.ts";
import { pulumiNameIn } from "../names/index.ts";
import type { PropertyMap } from "../values.ts";
import { declarationOf, type Subject } from "./declaration.ts";
import { compareInputs } from "./diff.ts";
import { isForeseen } from "./forecast.ts";
import { Messages, withPulumiNames } from "./messages.ts";
import { checkpointOf, previewOf, propertiesOf } from "./outputs.ts";
import { type Prior, privateOutputAfter, recordOf } from "./prior.ts";

export interface Edit {
  readonly prior: Prior;
  readonly news: PropertyMap;
  readonly ignoreChanges: readonly string[];
}

async function warnOfKept(protections: readonly string[], messages: Messages): Promise<void> {
  for (const property of protections) {
    const cause = `Removing ${property} does not switch off the protection or encryption that it set.`;
    await messages.log("warning", `${cause} To do that, declare the value that you want.`);
  }
}

export async function previewUpdate(subject: Subject, { prior, news, ignoreChanges }: Edit): Promise<PropertyMap> {
  const { schema } = subject;
  const messages = new Messages(subject, prior.inputs, news);
  const { forecast, edited, keptProtections } = await compareInputs(subject, prior, news, ignoreChanges);
  await warnOfKept(keptProtections, messages);
  const { steps, problems = [] } = forecast.plan;
  for (const { summary, loses } of steps) {
    if (loses !== undefined)
      await messages.log("warning", withPulumiNames(schema, `This update loses data: to ${summary} loses ${loses}.`));
  }
  for (const name of forecast.undecided) {
    const holdsData = schema.root
      .property(name)
      .holds(prior.state[name], (shape) => shape.holdsData || shape.is("conditional"));
    const text = `This update may lose data in ${pulumiNameIn(schema.root, name)}, whose new value is not known yet.`;
    if (holdsData || /Indexes$|^Replicas$/.test(name)) await messages.log("warning", text);
  }
  if (problems.length > 0 && forecast.undecided.size === 0)
    await messages.log("warning", `This update may fail: ${messages.describe(problems)}`);
  return previewOf(schema, news, prior, edited);
}

export async function update(
  subject: Subject,
  { prior, news, ignoreChanges }: Edit,
  signal: AbortSignal,
): Promise<PropertyMap> {
  const { session, schema } = subject;
  const { random } = session.runtime;
  const messages = new Messages(subject, prior.inputs, news);
  const { forecast, keptProtections } = await compareInputs(subject, prior, news, ignoreChanges);
  await warnOfKept(keptProtections, messages);
  // Only Pulumi replaces, by a Create and a Delete that its preview has shown.
  const may = { create: false, update: true, delete: false };
  const { resource } = declarationOf(subject, news, { namespace: random.id(), may, ignoreChanges });
  const { outcome, record, live, diff } = await session.reconciler.run({
    record: await recordOf(subject, prior, resource),
    resource,
    signal,
    mayLose: (step) => step.effect === "update" && isForeseen(forecast, step),
    onProgress: (text) => messages.progress(text),
  });

  await messages.endProgress();
  const imported = (outcome?.type !== "settled" && prior.isAsImported) || undefined;
  const privateOutput = { ...privateOutputAfter(prior.privateOutput?.instance ?? random.id(), record), imported };
  const found = live?.found?.properties;
  const outputsWith = (inputs: PropertyMap): PropertyMap =>
    checkpointOf(found ? propertiesOf(schema, found, inputs) : prior.outputs, inputs, privateOutput);
  const hasWritten = record?.external?.sent !== undefined || record?.history.some(({ error }) => error === undefined);
  const wasUnfinished = prior.privateOutput?.external?.sent !== undefined;
  if (outcome?.type !== "settled" && !hasWritten && !wasUnfinished)
    throw new UserError(messages.failure(outcome, signal));
  session.instances.noteReported(subject.call, { id: prior.id, privateOutput });
  if (outcome?.type !== "settled") {
    // With the old inputs, the next preview shows the same difference, and warns of the same losses.
    const { inputs } = prior;
    throw new PartialFailure(messages.failure(outcome, signal), { id: prior.id, inputs, outputs: outputsWith(inputs) });
  }
  for (const note of diff?.notes ?? []) await messages.log("info", messages.describe([{ cause: note }]));
  return outputsWith(news);
}
