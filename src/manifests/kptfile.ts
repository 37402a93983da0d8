import { type Finding, finding } from '../engine/finding';
import { INPUT_FINDINGS } from '../engine/findings/input';
import { FUNCTION_NAMES } from '../engine/options';
import { Field } from '../resource/field';
import type { Resource } from '../resource/resource';

/** The program itself, or an image that is named after one of its functions, under any registry, tag or digest. */
function isOurs(name: string): boolean {
  const image = name.replace(/^.*\//, '').replace(/[:@].*/, '');
  return name.includes('krm-propagate') || FUNCTION_NAMES.some((each) => each === image);
}

/** Outside kpt, the other functions of a Kptfile's pipeline do not run. */
export function kptfileFindings(resource: Resource): Finding[] {
  if (resource.type !== 'kpt.dev/Kptfile') return [];
  const pipeline = Field.of(resource).at('pipeline');
  const others = [...pipeline.at('mutators').items(), ...pipeline.at('validators').items()]
    .map((step) => step.at('image').string() ?? step.at('exec').string() ?? '')
    .filter((name) => !isOurs(name));
  const message = `these functions of the Kptfile were not run: ${others.join(', ')}`;
  return others.length === 0 ? [] : [finding(INPUT_FINDINGS['functions-not-run'], { at: pipeline, message })];
}
