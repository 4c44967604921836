import { type UrgentMessage, POLICY_OBJECT_LIMITS, message } from '#contracts';
import { KubeError } from '#kube';
import { POLICY_RESOURCE } from '#policy';
import { type Listed, ObjectReader, type Reading } from './object-reader.js';
import { packPolicyObjects } from './policy-objects.js';

const NO_CRD = 'the OwnershipPolicy CRD is not installed; run `gleaner policy crd | kubectl apply -f -`';

/** Publishes one cluster's OwnershipPolicy objects. */
export class PolicyReader extends ObjectReader {
  protected readonly resource = POLICY_RESOURCE;
  protected readonly words = { plural: 'policies', meanwhile: 'the current ones stay in force' };

  protected async fetch(): Promise<Listed> {
    try {
      return await this.listAtMost(POLICY_OBJECT_LIMITS.objects);
    } catch (error) {
      throw error instanceof KubeError && error.status === 404 ? new Error(NO_CRD) : error;
    }
  }

  protected started(reading: Reading): UrgentMessage {
    return message('dev.gleaner.policies.started', this.context.now(), reading);
  }

  protected listed(reading: Reading, listed: Listed): UrgentMessage {
    const objects = packPolicyObjects(listed.objects);
    return message('dev.gleaner.policies.listed', this.context.now(), { ...reading, objects });
  }

  /** Once the CRD is deleted too, no list can succeed. */
  protected deleted(uids: string[]): UrgentMessage {
    return message('dev.gleaner.policies.deleted', this.context.now(), { ...this.from, uids });
  }

  protected unreadable(reason: string): UrgentMessage {
    return message('dev.gleaner.policies.unreadable', this.context.now(), { ...this.from, reason });
  }
}
