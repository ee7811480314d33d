import { UserError } from "../../model/user-error.ts";
import { isReported, SDK_ANNOTATION, STACK_ANNOTATION } from "../state/pending-creates.ts";
import type { Subject } from "./declaration.ts";
import type { Messages } from "./messages.ts";

/** Unfinished creates of the same URN, which the create at `address` would not finish. */
export async function checkOtherTries({ session, call }: Subject, address: string, messages: Messages): Promise<void> {
  for (const other of await session.pending.recordsOf(call.urn)) {
    if (other.address === address || isReported(other)) continue;
    const { [STACK_ANNOTATION]: stackId, [SDK_ANNOTATION]: sdkVersion } = other.manifest.metadata.annotations ?? {};
    const remedy = `To delete what it made, run "evenkeel destroy ${other.address}".`;
    if (stackId === session.stack.id) {
      await messages.log("warning", `An earlier create with other inputs was never finished. ${remedy}`);
    } else if (sdkVersion !== session.stack.sdkVersion) {
      // It may as well be another stack's of the same name, so it is not taken.
      throw new UserError(
        `A create of this resource under version ${sdkVersion} of the SDK was never finished. ` +
          `To finish it, run "pulumi up" with that version. ${remedy}`,
      );
    }
  }
}
