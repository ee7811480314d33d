import type { Observation } from "../../../model/kind.ts";
import { refusalIn, withPromptRetry } from "../owner-tag.ts";
import { type PrivateState, privateStateOf } from "../private-state.ts";
import type { ResourceClient } from "../resource-client.ts";
import { followRequest } from "./follow-request.ts";
import type { OwnershipRule } from "./untagged-create.ts";

type Followed = Observation<never> | undefined;

/** As `followRequest`, but a refusal of the owner tag is recorded, so that the next write leaves the tag out. */
export async function followWithTagRefusal(
  client: ResourceClient,
  privateState: PrivateState,
  request: NonNullable<PrivateState["request"]>,
  rule: OwnershipRule,
): Promise<Followed> {
  const followed = await followRequest(client, privateState, request, rule);
  if (!followed || followed.state === "present" || !followed.failure || request.operation === "delete") return followed;

  const isCreate = request.operation === "create";
  const addsTag = (isCreate ? privateState.marked : request.marked) === true;
  const mayBeNewRefusal = isCreate ? addsTag : !privateState.tagRefusal;
  const learnt = mayBeNewRefusal ? refusalIn(followed.failure, addsTag, client.spec, client.schema) : undefined;
  const tagRefusal = learnt ?? privateState.tagRefusal;
  if (!tagRefusal) return followed;

  // A handler may make the resource and then fail to tag it, so what it left is searched for as an untagged resource.
  const result =
    learnt && isCreate
      ? await followRequest(client, { ...privateState, marked: false, tagRefusal }, request, rule)
      : followed;
  if (!result || result.state === "present") return result;
  const failure = learnt && result.failure ? withPromptRetry(result.failure) : result.failure;
  return {
    ...result,
    failure,
    stateUpdate: {
      ...result.stateUpdate,
      privateState: { ...privateStateOf(result.stateUpdate?.privateState), tagRefusal },
    },
  };
}
