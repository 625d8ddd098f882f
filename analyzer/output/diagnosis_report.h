/* The answer of --check, in any format of the views. */
#ifndef OUTPUT_DIAGNOSIS_REPORT_H
#define OUTPUT_DIAGNOSIS_REPORT_H

#include "check/diagnosis.h"
#include "output/output.h"

void diagnosis_write(const Output *output, const Diagnosis *diagnosis);

#endif
