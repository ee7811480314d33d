import type { Aws } from "../../aws/aws.ts";
import type { StateUpdate } from "../../model/kind.ts";
import type { ScalingRequest } from "./scaled.ts";
import { AUTO_SCALING, sendScalingWrite } from "./service.ts";

export async function sendScaling(
  aws: Aws,
  region: string,
  { write, privateState }: ScalingRequest,
): Promise<StateUpdate> {
  await sendScalingWrite(aws.channel(AUTO_SCALING, region), write);
  return { privateState };
}
