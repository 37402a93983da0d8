import { finding, type Finding } from '../engine/finding';
import { INPUT_FINDINGS } from '../engine/findings/input';
import { Field } from '../resource/field';
import type { Resource } from '../resource/resource';

/** Outside kpt, the other functions of a Kptfile's pipeline do not run. */
export function kptfileFindings(resource: Resource): Finding[] {
  if (resource.type !== 'kpt.dev/Kptfile') return [];
  const pipeline = Field.of(resource).at('pipeline');
  const others = [...pipeline.at('mutators').items(), ...pipeline.at('validators').items()]
    .map((step) => step.at('image').string() ?? step.at('exec').string() ?? '')
    .filter((name) => !name.includes('krm-propagate'));
  const message = `these functions of the Kptfile were not run: ${others.join(', ')}`;
  return others.length === 0 ? [] : [finding(INPUT_FINDINGS['functions-not-run'], { at: pipeline, message })];
}
