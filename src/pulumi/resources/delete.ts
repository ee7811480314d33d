import { UserError } from "../../model/user-error.ts";
import { declarationOf, type Subject } from "./declaration.ts";
import { NO_RECOVERY } from "./identity.ts";
import { Messages } from "./messages.ts";
import { type Prior, recordOf } from "./prior.ts";

export async function deleteResource(subject: Subject, prior: Prior, signal: AbortSignal): Promise<void> {
  const { session } = subject;
  const messages = new Messages(subject, prior.inputs);
  session.instances.noteDeleted(subject.call, prior);
  if (session.instances.isInUse(subject.call, prior)) {
    const text = `${prior.id} was not deleted, because the stack still has a resource with that id.`;
    return messages.log("warning", `${text} If you asked for it to be replaced, ask again with ${NO_RECOVERY}.`);
  }
  const may = { create: false, update: true, delete: true };
  const { resource } = declarationOf(subject, prior.inputs, { namespace: session.runtime.random.id(), may });
  const { outcome, diff } = await session.reconciler.run({
    record: await recordOf(subject, prior, resource),
    signal,
    mayLose: () => true,
    onProgress: (text) => messages.progress(text),
  });
  await messages.endProgress();
  if (outcome?.type !== "settled") throw new UserError(messages.failure(outcome, signal));
  if (diff?.leftBehind)
    throw new UserError(`${prior.id} was not deleted, because another resource of this stack names it too.`);
  if (diff?.foreign)
    await messages.log("warning", `What has the id ${prior.id} now is someone else's, so it was not deleted.`);
}
