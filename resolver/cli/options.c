/* Words on the command line to a request. */
#include "cli/cli.h"
#include "cli/vocabulary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct parser {
	struct request *request;
	size_t room;
	struct words positional, debug_dirs;
	/* Options ahead of any --target apply to every target. Their --with paths follow the target's own. */
	struct target_request common;
	struct words given;	 /* by -k, -x and -m FILE, in place of TARGET */
	size_t module_files;	 /* how many of those came from -m */
	const char *module_file; /* the last of them */
	bool seen[OPTION_CODE_COUNT];
	bool has_subcommand, lists_like_perf;
};

static struct words new_words(const struct parser *parser)
{
	return (struct words){ .items = allocate(parser->room, sizeof(const char *)) };
}

static void add_word(struct words *words, const char *word)
{
	words->items[words->count++] = word;
}

static void add_words(struct words *words, const struct words *more)
{
	for (size_t i = 0; i < more->count; i++)
		add_word(words, more->items[i]);
}

static struct target_request *add_target(struct parser *parser)
{
	struct target_request *target = &parser->request->targets[parser->request->target_count++];

	target->paths = new_words(parser);
	return target;
}

static void add_labelled_target(struct parser *parser, const char *value)
{
	const char *equals = strchr(value, '=');

	if (!equals || equals == value || !equals[1])
		bad_usage("--target takes LABEL=PATH, not '%s'", value);
	const char *label = formatted("%.*s", (int)(equals - value), value);

	for (size_t i = 0; i < parser->request->target_count; i++)
		if (strcmp(parser->request->targets[i].opts.label, label) == 0)
			bad_usage("two targets have the label '%s'", label);
	struct target_request *target = add_target(parser);

	target->opts.label = label;
	add_word(&target->paths, equals + 1);
}

/* The latest --target owns the --with, --arch, --cmdline and --baseline that follow it. */
static struct target_request *owner(struct parser *parser)
{
	struct request *request = parser->request;

	return request->target_count ? &request->targets[request->target_count - 1] : &parser->common;
}

static size_t positive_number(const char *option, const char *value)
{
	char *end;

	errno = 0;
	unsigned long number = strtoul(value, &end, 10);

	if (*value < '0' || *value > '9' || *end || errno || !number)
		bad_usage("%s takes a whole number from 1 up, not '%s'", option, value);
	return number;
}

static void choose_command(struct parser *parser, enum command command, const char *operand)
{
	struct request *request = parser->request;

	if (request->command != command && request->command != COMMAND_RESOLVE)
		bad_usage("%s cannot be combined with %s", commands[command].name, commands[request->command].name);
	request->command = command;
	refer_to_help_of(commands[command].name);
	if (operand)
		add_word(&request->operands, operand);
}

static void take_module(struct parser *parser, const char *value)
{
	if (!strchr(value, '/') && !strstr(value, ".ko")) {
		if (parser->common.opts.module && strcmp(parser->common.opts.module, value) != 0)
			bad_usage("-m NAME keeps to one module; give it once, or leave it out to search them all");
		parser->common.opts.module = value;
		return;
	}
	add_word(&parser->given, value);
	parser->module_file = value;
	parser->module_files++;
	parser->common.opts.flags |= XR_TARGET_KERNEL;
}

static bool take_target_option(struct parser *parser, int option, const char *value)
{
	struct xr_target_opts *common = &parser->common.opts;

	switch (option) {
	case OPTION_TARGET:
		add_labelled_target(parser, value);
		return true;
	case OPTION_WITH:
		add_word(&owner(parser)->paths, value);
		return true;
	case OPTION_ARCH:
		owner(parser)->opts.arch = value;
		return true;
	case OPTION_BASELINE:
		owner(parser)->opts.baseline = value;
		return true;
	case OPTION_CMDLINE:
		owner(parser)->opts.cmdline = value;
		return true;
	case OPTION_SYSROOT:
		common->sysroot = value;
		return true;
	case OPTION_DEBUG_DIR:
		add_word(&parser->debug_dirs, value);
		return true;
	case OPTION_TARGET_PATH:
		common->target_path = value;
		return true;
	case 'k':
	case 'x':
		add_word(&parser->given, value);
		common->flags |= option == 'k' ? XR_TARGET_KERNEL : XR_TARGET_USER;
		return true;
	case 'm':
		take_module(parser, value);
		return true;
	default:
		return false;
	}
}

static bool take_setting(struct request *request, int option, const char *value)
{
	struct xr_opts *opts = &request->opts;
	const struct {
		int option;
		const char **field;
	} texts[] = {
		{ OPTION_ALLOW, &opts->allow },
		{ OPTION_ANCHOR, &opts->anchor },
		{ OPTION_FAIL_ON, &opts->fail_on },
		{ OPTION_FILTER, &opts->filter },
		{ OPTION_FORMAT, &opts->format },
		{ OPTION_GROUP, &opts->group },
		{ 's', &opts->source_dir },
		{ OPTION_DEPFILE, &request->depfile },
		{ 'o', &request->output },
		{ OPTION_KASLR_OFFSET, &opts->kaslr_offset },
		{ OPTION_INSTANCE, &opts->instance },
	};
	static const struct {
		int option;
		enum xr_flag flag;
	} flags[] = {
		{ OPTION_FORCE, XR_FORCE },	      { OPTION_STRICT, XR_STRICT },
		{ OPTION_NO_INLINES, XR_NO_INLINES }, { OPTION_EXTERNS, XR_EXTERNS },
		{ OPTION_RANGE, XR_RANGES },	      { OPTION_FIELDS, XR_FIELDS },
		{ OPTION_ONLY_NEW, XR_ONLY_NEW },     { OPTION_BY_SYMBOL, XR_BY_SYMBOL },
	};

	for (size_t i = 0; i < sizeof(texts) / sizeof(texts[0]); i++)
		if (texts[i].option == option) {
			const char *earlier = *texts[i].field;
			bool adds_up = earlier && (option == OPTION_ALLOW || option == OPTION_FAIL_ON);

			*texts[i].field = adds_up ? formatted("%s,%s", earlier, value) : value;
			return true;
		}
	for (size_t i = 0; i < sizeof(flags) / sizeof(flags[0]); i++)
		if (flags[i].option == option) {
			opts->flags |= flags[i].flag;
			return true;
		}
	return false;
}

static _Noreturn void print_and_exit(const char *text)
{
	write_standard_output(text, strlen(text));
	_exit(EXIT_SUCCESS);
}

static void take_option(struct parser *parser, int option, const char *value, const char *word)
{
	struct request *request = parser->request;

	if (take_target_option(parser, option, value) || take_setting(request, option, value))
		return;
	switch (option) {
	case OPERAND:
		add_word(&parser->positional, value);
		request->specs[request->spec_count++] = (struct spec_source){ NULL, false }; /* keeps its turn */
		break;
	case 'D':
	case 'f':
		request->specs[request->spec_count++] = (struct spec_source){ value, option == 'f' };
		break;
	case 'F':
		parser->lists_like_perf = !parser->has_subcommand;
		choose_command(parser, COMMAND_FUNCS, value);
		break;
	case 'L':
	case 'V':
		choose_command(parser, option == 'L' ? COMMAND_LINES : COMMAND_VARS, value);
		break;
	case OPTION_BOOTCONFIG:
		request->opts.format = "bootconfig";
		break;
	case OPTION_MAX_PROBES:
		request->opts.max_probes = positive_number("--max-probes", value);
		break;
	case 'j':
		request->opts.jobs = parser->common.opts.jobs = positive_number("-j", value);
		break;
	case 'q':
	case 'v':
		request->least_shown = option == 'q' ? XR_ERROR : XR_DETAIL;
		break;
	case 'h':
		print_and_exit(help_page(request->command));
	case OPTION_VERSION:
		print_and_exit(formatted("xresolve %s\n", xr_version()));
	case ':':
		bad_usage("%s needs a value", word);
	default:
		if (optopt == 'a' || strcmp(word, "--add") == 0 || strncmp(word, "--add=", strlen("--add=")) == 0)
			bad_usage("xresolve prints definitions and adds none; use -D SPEC, or --format sh for a script "
				  "that "
				  "adds them");
		if (optopt >= FIRST_LONG_OPTION)
			bad_usage("%.*s takes no value", (int)strcspn(word, "="), word);
		if (optopt && strncmp(word, "--", 2) != 0)
			bad_usage("unknown option '-%c'", optopt);
		refuse_unknown_option(word, request->command);
	}
}

static void refuse_late_subcommand(const struct parser *parser)
{
	const char *word = parser->positional.items[0];

	if (parser->has_subcommand || !word || parser->given.count || parser->request->target_count)
		return;
	if (find_command(word) != COMMAND_RESOLVE && access(word, F_OK) != 0)
		bad_usage("the command %s must be the first word, ahead of any option", word);
}

static void refuse_foreign_option(const struct option_entry *option, enum command chosen)
{
	const char *takers = NULL;

	if (option->commands & 1u << chosen)
		return;
	for (enum command command = 0; command < COMMAND_COUNT; command++) {
		const char *name = command == COMMAND_RESOLVE ? "definitions" : commands[command].name;
		bool is_last = !(option->commands >> command >> 1);

		if (option->commands & 1u << command)
			takers = takers ? formatted("%s%s%s", takers, is_last ? " and " : ", ", name) : name;
	}
	bad_usage("%s applies to %s alone", option_name(option), takers);
}

static bool writes_script(const struct request *request)
{
	return request->command == COMMAND_RESOLVE && request->opts.format && strcmp(request->opts.format, "sh") == 0;
}

/* Returns how many of the positional words were targets. */
static size_t take_targets(struct parser *parser)
{
	struct request *request = parser->request;
	size_t taken = 0;

	if (parser->given.count && request->target_count)
		bad_usage("-k, -m FILE and -x stand in place of TARGET, and cannot be combined with --target");
	if ((parser->common.opts.flags & XR_TARGET_USER) && (parser->common.opts.flags & XR_TARGET_KERNEL))
		bad_usage("-x names a user binary, and cannot be combined with -k or -m");
	if (parser->given.count)
		add_words(&add_target(parser)->paths, &parser->given);
	/* As in perf, `-k vmlinux -m foo.ko` is about that module. */
	if (parser->module_files == 1 && !parser->common.opts.module)
		parser->common.opts.module = parser->module_file;
	while (taken < parser->positional.count && (request->command == COMMAND_CHECK || !request->target_count))
		add_word(&add_target(parser)->paths, parser->positional.items[taken++]);
	if (!request->target_count)
		bad_usage("no TARGET: name a vmlinux, System.map, module, program, boot image, package or folder");
	if (request->target_count > 1 && request->command != COMMAND_CHECK && !writes_script(request))
		bad_usage("only check and --format sh take several targets; run the command once for each");
	return taken;
}

static void complete_target(const struct parser *parser, struct target_request *target)
{
	struct xr_target_opts own = target->opts;

	add_words(&target->paths, &parser->common.paths);
	target->opts = parser->common.opts;
	target->opts.size = sizeof(target->opts);
	target->opts.paths = target->paths.items;
	target->opts.debug_dirs = parser->debug_dirs.items;
	target->opts.label = own.label;
	if (own.arch)
		target->opts.arch = own.arch;
	if (own.cmdline)
		target->opts.cmdline = own.cmdline;
	if (own.baseline)
		target->opts.baseline = own.baseline;
}

/* The positional words that are not targets are specs of the main job, and operands of other commands. */
static void take_operands(struct parser *parser, size_t target_words)
{
	struct request *request = parser->request;
	size_t kept = 0, position = 0;

	for (size_t i = 0; i < request->spec_count; i++) {
		struct spec_source source = request->specs[i];
		bool is_positional = !source.text;

		if (is_positional)
			source.text = parser->positional.items[position++];
		if (is_positional && position <= target_words)
			continue;
		if (is_positional && request->command != COMMAND_RESOLVE)
			add_word(&request->operands, source.text);
		else
			request->specs[kept++] = source;
	}
	request->spec_count = kept;
}

static void check_operands(const struct request *request)
{
	const char *name = commands[request->command].name, *operand = commands[request->command].operand;
	bool takes_specs = request->command == COMMAND_RESOLVE || request->command == COMMAND_CHECK;

	if (takes_specs && !request->spec_count)
		bad_usage(request->command == COMMAND_CHECK
				  ? "check needs a probe list: -f LIST, or -D SPEC for one spec"
				  : "no SPEC: name a function after the TARGET, or give -f LIST");
	if (request->operands.count < commands[request->command].fewest)
		bad_usage("%s needs %s after the TARGET", name, operand);
	if (request->command == COMMAND_LINT && strchr(request->operands.items[0], ' ') &&
	    access(request->operands.items[0], F_OK) != 0)
		bad_usage("there is no file '%s'; to judge a line, pipe it to xresolve lint TARGET -",
			  request->operands.items[0]);
	if (request->operands.count > commands[request->command].most)
		bad_usage("%s does not expect '%s'", name, request->operands.items[commands[request->command].most]);
}

const char *log_file_of(const struct request *request)
{
	const char *log = request->command == COMMAND_DECODE ? request->operands.items[0] : NULL;

	return log && strcmp(log, "-") != 0 ? log : NULL;
}

static size_t operands_from_standard_input(const struct request *request)
{
	size_t count = request->command == COMMAND_DECODE && !log_file_of(request);

	if (request->command == COMMAND_LINT || request->command == COMMAND_WHERE)
		for (size_t i = 0; i < request->operands.count; i++)
			count += strcmp(request->operands.items[i], "-") == 0;
	return count;
}

static bool takes_glob(const struct request *request)
{
	return request->command == COMMAND_FUNCS || request->command == COMMAND_EVENTS;
}

static void check_combinations(const struct request *request)
{
	size_t from_standard_input = operands_from_standard_input(request);
	bool has_piped_baseline = false;

	for (size_t i = 0; i < request->spec_count; i++)
		from_standard_input += request->specs[i].is_file && strcmp(request->specs[i].text, "-") == 0;
	for (size_t i = 0; i < request->target_count; i++) {
		const struct xr_target_opts *target = &request->targets[i].opts;

		for (const char *const *path = target->paths; *path; path++)
			from_standard_input += strcmp(*path, "-") == 0;
		has_piped_baseline |= target->baseline && strcmp(target->baseline, "-") == 0;
	}
	if (from_standard_input + has_piped_baseline > 1)
		bad_usage("standard input (-) can be read only once");
	if (request->depfile && !request->output)
		bad_usage("--depfile needs -o FILE, to name in its rule");
	if (request->depfile && strcmp(request->depfile, request->output) == 0)
		bad_usage("--depfile and -o name the same file");
}

static void choose_filter(const struct parser *parser)
{
	struct request *request = parser->request;
	const char *glob = request->operands.items[0], *filter = request->opts.filter;

	if (glob)
		request->opts.filter = filter ? formatted("(%s) & (%s)", glob, filter) : glob;
	else if (!filter && parser->lists_like_perf)
		request->opts.filter = "!_* & !*@plt";
}

static _Noreturn void give_help(const char *topic)
{
	enum command command = topic ? find_command(topic) : COMMAND_RESOLVE;

	if (topic && command == COMMAND_RESOLVE && *topic != '-' && strcmp(topic, "help") != 0)
		bad_usage("there is no command '%s'", topic);
	print_and_exit(help_page(command));
}

static void read_words(struct parser *parser, int argc, char **argv)
{
	const char *letters = short_options();
	const struct option *names = long_options();

	if (argc > 1 && strcmp(argv[1], "help") == 0)
		give_help(argv[2]);
	parser->has_subcommand = argc > 1 && find_command(argv[1]) != COMMAND_RESOLVE;
	if (parser->has_subcommand)
		choose_command(parser, find_command(argv[1]), NULL);
	optind = 1 + parser->has_subcommand;
	for (int option; (option = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
		take_option(parser, option, optarg, argv[optind - 1]);
		parser->seen[option] = true;
	}
	for (; optind < argc; optind++) /* after -- */
		take_option(parser, OPERAND, argv[optind], argv[optind]);
}

void parse_options(int argc, char **argv, struct request *request)
{
	struct parser parser = { .request = request, .room = (size_t)argc + 1 };

	*request = (struct request){
		.opts = { .size = sizeof(request->opts), .flags = XR_SHELL_WORDS },
		.targets = allocate(parser.room, sizeof(*request->targets)),
		.specs = allocate(parser.room, sizeof(*request->specs)),
		.operands = new_words(&parser),
		.least_shown = XR_NOTE,
	};
	parser.positional = new_words(&parser);
	parser.debug_dirs = new_words(&parser);
	parser.given = new_words(&parser);
	parser.common.paths = new_words(&parser);
	read_words(&parser, argc, argv);
	if (request->output && strcmp(request->output, "-") == 0)
		request->output = NULL;
	refuse_late_subcommand(&parser);
	for (const struct option_entry *option = options; option->code; option++)
		if (parser.seen[option->code])
			refuse_foreign_option(option, request->command);
	if (!parser.given.count && !request->target_count)
		refuse_misplaced_target(request, &parser.positional);
	take_operands(&parser, take_targets(&parser));
	for (size_t i = 0; i < request->target_count; i++)
		complete_target(&parser, &request->targets[i]);
	check_operands(request);
	check_combinations(request);
	if (takes_glob(request))
		choose_filter(&parser);
}
