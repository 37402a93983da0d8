import type { FindingType } from '../support/finding-type';
import { EXAMPLES } from './examples';
import { argumentsOf } from './examples/example';
import type { Paint } from './terminal';

function indented(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}

/** `explain CODE`. */
export function codeText({ code, severity, about, remedy }: FindingType, paint: Paint): string {
  const meaning = `${paint('bold', code)} (${severity})\n\n${about}\n\nfix: ${remedy}\n`;
  const example = EXAMPLES[code];
  if (example === undefined) return meaning;
  const files = Object.entries(example.files).map(([name, text]) => indented(`${paint('dim', `# ${name}`)}\n${text}`));
  const heading = `${paint('bold', 'Example')}: "krm-propagate ${argumentsOf(example).join(' ')}" reports it in a folder with\n`;
  return [meaning, heading, ...files].join('\n');
}
