import type { Aws } from "../../aws/aws.ts";
import type { Receipt } from "../../model/kind.ts";
import type { ScalingRequest } from "./scaled.ts";
import { AUTO_SCALING, sendScalingWrite } from "./service.ts";

export async function sendScaling(aws: Aws, region: string, { write, privateState }: ScalingRequest): Promise<Receipt> {
  await sendScalingWrite(aws.channel(AUTO_SCALING, region), write);
  return { privateState };
}
