export { holdsConfiguration } from '../installation/sources';
