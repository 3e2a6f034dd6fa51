#include "control/doctor/finding.h"

#include <stdarg.h>

#define GRUB_FOLDER "/etc/default/grub.d"

struct sentence sentence(const char *format, ...)
{
	struct sentence made;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(made.text, sizeof(made.text), format, arguments);
	va_end(arguments);
	return made;
}

struct sentence finding_boot_command(const char *name, const char *parameters)
{
	return sentence("mkdir -p " GRUB_FOLDER
			" && echo 'GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX "
			"%s\"' | tee " GRUB_FOLDER "/ringway-%s.cfg && update-grub",
			parameters, name);
}

void finding_print(void *errors, const struct finding *finding)
{
	const struct config_place *place = &finding->place;
	const char *command = finding->command.text;
	struct sentence text = sentence("%s%s%s", finding->text.text,
					command[0] ? "; as root, run: " : "", command);

	if (finding->level == FINDING_FAULT)
		config_report(errors, place, "%s", text.text);
	else if (finding->level == FINDING_WARNING && place->file)
		fprintf(errors, "%s:%u:%u: warning: %s\n", place->file, place->line, place->column,
			text.text);
	else if (finding->level == FINDING_WARNING)
		fprintf(errors, "ringway: warning: %s\n", text.text);
}
