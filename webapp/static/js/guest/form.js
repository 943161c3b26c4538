/** A guest's form is whole without this. */

import { addDatePickers } from "../date-picker.js";

addDatePickers(document);
