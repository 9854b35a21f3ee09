#include "pp/symbols/demangle.h"

#include "libutil/testing.h"

#define RUST_SYMBOL "_ZN3std2io5stdio6_print17h0123456789abcdefE"

// One source, compiled by g++ with libstdc++ and by clang++ with libc++.
static const struct {
	const char *smart, *gnu, *llvm;
} twins[] = {
	{ "u_str(string, wstring&, string_view, u16string*, ostream&, stringstream&)",
	  "_Z5u_strNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEERNS0_IwS1_IwESaI"
	  "wEEESt17basic_string_viewIcS2_EPNS0_IDsS1_IDsESaIDsEEERSoRNS_18basic_strings"
	  "treamIcS2_S3_EE",
	  "_Z5u_strNSt3__112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEEERNS0_I"
	  "wNS1_IwEENS3_IwEEEENS_17basic_string_viewIcS2_EEPNS0_IDsNS1_IDsEENS3_IDsEEEE"
	  "RNS_13basic_ostreamIcS2_EERNS_18basic_stringstreamIcS2_S4_EE" },
	{ "u_map(map<string, vector<int>>&, map<int, int, greater<int>>&, "
	  "unordered_map<char const*, unique_ptr<int []>>&)",
	  "_Z5u_mapRSt3mapINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt6vecto"
	  "rIiSaIiEESt4lessIS5_ESaISt4pairIKS5_S8_EEERS_IiiSt7greaterIiESaISB_IKiiEEERS"
	  "t13unordered_mapIPKcSt10unique_ptrIA_iSt14default_deleteISS_EESt4hashISQ_ESt"
	  "8equal_toISQ_ESaISB_IKSQ_SV_EEE",
	  "_Z5u_mapRNSt3__13mapINS_12basic_stringIcNS_11char_traitsIcEENS_9allocatorIcE"
	  "EEENS_6vectorIiNS4_IiEEEENS_4lessIS6_EENS4_INS_4pairIKS6_S9_EEEEEERNS0_IiiNS"
	  "_7greaterIiEENS4_INSC_IKiiEEEEEERNS_13unordered_mapIPKcNS_10unique_ptrIA_iNS"
	  "_14default_deleteIST_EEEENS_4hashISR_EENS_8equal_toISR_EENS4_INSC_IKSR_SW_EE"
	  "EEEE" },
	{ "u_adapt(stack<int>&, queue<int, list<int>>&, priority_queue<int>&, "
	  "priority_queue<int, vector<int>, greater<int>>&)",
	  "_Z7u_adaptRSt5stackIiSt5dequeIiSaIiEEERSt5queueIiNSt7__cxx114listIiS1_EEERSt"
	  "14priority_queueIiSt6vectorIiS1_ESt4lessIiEERSB_IiSD_St7greaterIiEE",
	  "_Z7u_adaptRNSt3__15stackIiNS_5dequeIiNS_9allocatorIiEEEEEERNS_5queueIiNS_4li"
	  "stIiS3_EEEERNS_14priority_queueIiNS_6vectorIiS3_EENS_4lessIiEEEERNSC_IiSE_NS"
	  "_7greaterIiEEEE" },
	{ "u_seq(vector<int>::iterator, vector<char const*>::const_iterator, "
	  "list<int>::iterator, deque<int>::const_iterator, "
	  "forward_list<int>::iterator)",
	  "_Z5u_seqN9__gnu_cxx17__normal_iteratorIPiSt6vectorIiSaIiEEEENS0_IPKPKcS2_IS7"
	  "_SaIS7_EEEESt14_List_iteratorIiESt15_Deque_iteratorIiRKiPSG_ESt18_Fwd_list_i"
	  "teratorIiE",
	  "_Z5u_seqNSt3__111__wrap_iterIPiEENS0_IPKPKcEENS_15__list_iteratorIiPvEENS_16"
	  "__deque_iteratorIiPKiRSC_PKSD_lLl1024EEENS_23__forward_list_iteratorIPNS_19_"
	  "_forward_list_nodeIiS9_EEEE" },
	{ "u_tree(map<int, long>::iterator, map<int, long>::const_iterator, "
	  "set<int>::iterator, unordered_map<int, long>::iterator, "
	  "unordered_set<int>::iterator)",
	  "_Z6u_treeSt17_Rb_tree_iteratorISt4pairIKilEESt23_Rb_tree_const_iteratorIS2_E"
	  "S4_IiENSt8__detail14_Node_iteratorIS2_Lb0ELb0EEENS8_IiLb1ELb0EEE",
	  "_Z6u_treeNSt3__114__map_iteratorINS_15__tree_iteratorINS_12__value_typeIilEE"
	  "PNS_11__tree_nodeIS3_PvEElEEEENS_20__map_const_iteratorINS_21__tree_const_it"
	  "eratorIS3_S7_lEEEENSB_IiPNS4_IiS5_EElEENS_19__hash_map_iteratorINS_15__hash_"
	  "iteratorIPNS_11__hash_nodeINS_17__hash_value_typeIilEES5_EEEEEENS_21__hash_c"
	  "onst_iteratorIPNSJ_IiS5_EEEE" },
	{ "u_own(mystd::vector<int, mystd::allocator<int>>, foo::std::vector<int, "
	  "foo::std::allocator<int>>, set<int, less<int>>&)",
	  "_Z5u_ownN5mystd6vectorIiNS_9allocatorIiEEEEN3foo3std6vectorIiNS5_9allocatorI"
	  "iEEEERSt3setIi4lessIiESaIiEE",
	  "_Z5u_ownN5mystd6vectorIiNS_9allocatorIiEEEEN3foo3std6vectorIiNS5_9allocatorI"
	  "iEEEERNSt3__13setIi4lessIiENSA_9allocatorIiEEEE" },
	{ "void u_expr<4>(I<(4)>>(1)>, I<(4)<(2)>, I<((4)>(2))>, vector<I<4>>)",
	  "_Z6u_exprILi4EEv1IIXrsT_Li1EEES0_IXltT_Li2EEES0_IXgtT_Li2EEESt6vectorIS0_IXT"
	  "_EESaIS5_EE",
	  "_Z6u_exprILi4EEv1IIXrsT_Li1EEES0_IXltT_Li2EEES0_IXgtT_Li2EEENSt3__16vectorIS"
	  "0_IXT_EENS4_9allocatorIS6_EEEE" },
	{ "decltype (({parm#1}->size)()) u_arrow<string*>(string*, string)",
	  "_Z7u_arrowIPNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEEDTclptfp_4s"
	  "izeEET_S5_",
	  "_Z7u_arrowIPNSt3__112basic_stringIcNS0_11char_traitsIcEENS0_9allocatorIcEEEE"
	  "EDTclptfp_4sizeEET_S6_" },
	{ "(anonymous namespace)::u_A::operator()(vector<int>) const &",
	  "_ZNKR12_GLOBAL__N_13u_AclESt6vectorIiSaIiEE",
	  "_ZNKR12_GLOBAL__N_13u_AclENSt3__16vectorIiNS1_9allocatorIiEEEE" },
	{ "bool operator< <string>(u_X, vector<string>)",
	  "_ZltINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEEb3u_XSt6vectorIT_S"
	  "aIS8_EE",
	  "_ZltINSt3__112basic_stringIcNS0_11char_traitsIcEENS0_9allocatorIcEEEEEb3u_XN"
	  "S0_6vectorIT_NS4_IS9_EEEE" },
	{ "bool operator>><string>(u_X, vector<string>)",
	  "_ZrsINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEEb3u_XSt6vectorIT_S"
	  "aIS8_EE",
	  "_ZrsINSt3__112basic_stringIcNS0_11char_traitsIcEENS0_9allocatorIcEEEEEb3u_XN"
	  "S0_6vectorIT_NS4_IS9_EEEE" },
};

static void assert_made(char *made, const char *expected)
{
	require(made);
	assert_string_equal(made, expected);
	free(made);
}

static void assert_normal(const char *symbol, const char *expected)
{
	assert_made(op_demangle(symbol, OP_DEMANGLE_NORMAL), expected);
}

static void assert_smart(const char *symbol, const char *expected)
{
	assert_made(op_demangle(symbol, OP_DEMANGLE_SMART), expected);
}

static void assert_bare(const char *symbol, const char *expected)
{
	assert_made(op_demangle_bare(symbol, OP_DEMANGLE_NORMAL), expected);
	assert_made(op_demangle_bare(symbol, OP_DEMANGLE_NONE), expected);
}

static bool are_paired(const char *a, const char *b)
{
	OP_AUTO_FREE char *first = op_pairing_name(a), *second = op_pairing_name(b);
	require(first && second);
	return strcmp(first, second) == 0;
}

static void normal_names_lose_only_their_version(void **state OP_UNUSED)
{
	assert_normal("_ZNSo3putEc@@GLIBCXX_3.4",
		      "std::basic_ostream<char, std::char_traits<char> >::put(char)");
	assert_normal("_Z1fB5cxx11i.cold", "f[abi:cxx11](int) [clone .cold]");
	assert_normal("_Z1fi@plt", "f(int)@plt");
	assert_normal(RUST_SYMBOL, "std::io::stdio::_print::h0123456789abcdef");
	assert_normal("JS:run /lib/@scope/a.js:1", "JS:run /lib/@scope/a.js:1");
	assert_normal("i", "i");
	assert_normal("", "");
	assert_made(op_demangle("_Z1fi@V1", OP_DEMANGLE_NONE), "_Z1fi");
}

static void java_signatures_are_decoded(void **state OP_UNUSED)
{
	assert_normal("Ljava/lang/Foo;bar(I)V", "void java.lang.Foo.bar(int)");
	assert_smart("La/B$C;get([[JLa/D;Z)[La/E;~2", "a.E[] a.B$C.get(long[][], a.D, boolean)~2");
	assert_bare("La/B;<init>()V%50", "a.B.<init>");
	assert_true(are_paired("La/B;f()V~1", "La/B;f()V"));
	const char *const others[] = {
		"Loop", "La;f(", "La;f(Q)V", "La;f()", "La;()V", "La;f()VV"
	};
	for (size_t i = 0; i < OP_COUNT(others); i++)
		assert_normal(others[i], others[i]);
}

static void both_libraries_give_the_types_of_the_source(void **state OP_UNUSED)
{
	for (size_t i = 0; i < OP_COUNT(twins); i++) {
		assert_smart(twins[i].gnu, twins[i].smart);
		assert_smart(twins[i].llvm, twins[i].smart);
	}
}

static void smart_names_keep_what_is_not_the_librarys(void **state OP_UNUSED)
{
	assert_smart("_Z1fB5cxx11PFvSsE.cold", "f(void (*)(string)) [clone .cold]");
	assert_smart("_ZZ1fSsENKUliE_clEi", "f(string)::{lambda(int)#1}::operator()(int) const");
	assert_smart("_Z1fSt6vectorIi4PoolIiEE", "f(vector<int, Pool<int>>)");
	assert_smart("_Z1fSt6vectorIiSaIlEE", "f(vector<int, allocator<long>>)");
	assert_smart("_Z1fSt6vectorIZN1AclIiEEvvE1BSaIS2_EE", "f(vector<A::operator()<int>()::B>)");
	assert_smart(RUST_SYMBOL, "std::io::stdio::_print");
}

static void constructors_are_renamed_with_their_class(void **state OP_UNUSED)
{
	assert_smart("_ZNSt7__cxx1112basic_stringIwSt11char_traitsIwESaIwEED1Ev",
		     "wstring::~wstring()");
	assert_smart("_ZNSt14_List_iteratorIiEC2Ev", "list<int>::iterator::iterator()");
}

static void an_iterator_of_two_containers_is_not_guessed(void **state OP_UNUSED)
{
	assert_smart("_Z1fNSt3__111__wrap_iterIPcEE", "f(__wrap_iter<char*>)");
}

static void bare_names_are_as_typed(void **state OP_UNUSED)
{
	assert_bare("_ZNKR2ns3FooIiE3runB5cxx11Ei.isra.0", "ns::Foo<int>::run");
	assert_bare("_Z3maxIiET_S0_S0_", "max<int>");
	assert_bare("_ZNK1AclEi", "A::operator()");
	assert_bare("_ZThn8_NK1A1fEPFviE", "non-virtual thunk to A::f");
	assert_bare("foo.isra.0", "foo");
	assert_bare(RUST_SYMBOL ".llvm.42", "std::io::stdio::_print");
	assert_made(op_demangle_bare("_ZNSt6vectorIiSaIiEE5clearEv", OP_DEMANGLE_SMART),
		    "vector<int>::clear");
}

static void clone_suffixes_go_and_other_dots_stay(void **state OP_UNUSED)
{
	const char *const clones[] = { "f.isra.0",
				       "f.constprop.3.isra.0.cold",
				       "f.cold.2",
				       "f.__uniq.1234.llvm.56",
				       "f.12",
				       "f.1.part.0",
				       "f.lto_priv.0.localalias" };
	for (size_t i = 0; i < OP_COUNT(clones); i++)
		assert_made(op_symbol_without_clones(clones[i]), "f");
	const char *const whole[] = { "main.run.func1",
				      "main.run.func1.2",
				      "main.init.0",
				      "runtime.clone",
				      "net/http.cold",
				      "main.(*T).cold",
				      "_Z1fv._omp_fn.1",
				      ".cold",
				      "" };
	for (size_t i = 0; i < OP_COUNT(whole); i++)
		assert_made(op_symbol_without_clones(whole[i]), whole[i]);
	assert_made(op_symbol_without_clones("_Z1fi.part.0@plt"), "_Z1fi@plt");
	assert_made(op_symbol_without_clones("f._omp_fn.0.cold"), "f._omp_fn.0");
}

static void a_function_pairs_with_itself_alone(void **state OP_UNUSED)
{
	for (size_t i = 0; i < OP_COUNT(twins); i++)
		for (size_t j = 0; j < OP_COUNT(twins); j++)
			assert_int_equal(are_paired(twins[i].gnu, twins[j].llvm), i == j);
	assert_true(are_paired("_ZN1AC1Ei", "_ZN1AC2Ei.constprop.0"));
	assert_true(are_paired("_ZN1AD0Ev", "_ZN1AD2Ev"));
	assert_true(are_paired(RUST_SYMBOL, "_ZN3std2io5stdio6_print17hfedcba9876543210E"));
	assert_false(are_paired("_Z1fi", "_Z1fl"));
	assert_false(are_paired("_ZN1A1fEv", "_ZNK1A1fEv"));
	assert_false(are_paired("_ZSt4swapii", "_Z4swapii"));
	assert_false(are_paired("f", "f@plt"));
}

static void a_symbol_that_stands_for_gigabytes_stays_mangled(void **state OP_UNUSED)
{
	// Each parameter is a template that holds the one before it twice.
	OP_SCOPED(op_buffer) symbol = { 0 };
	op_buffer_printf(&symbol, "_Z1f1AIiE");
	for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
		op_buffer_printf(&symbol, "S_IS%c_S%c_E", *id, *id);
	assert_smart(op_buffer_text(&symbol), op_buffer_text(&symbol));
}

static void templates_nested_too_deep_print_as_normal(void **state OP_UNUSED)
{
	OP_SCOPED(op_buffer) symbol = { 0 };
	op_buffer_printf(&symbol, "_Z1f");
	for (int i = 0; i < 2 * 150; i++)
		op_buffer_printf(&symbol, "%s", i < 150 ? "SaI" : i == 150 ? "iE" : "E");
	OP_AUTO_FREE char *normal = op_demangle(op_buffer_text(&symbol), OP_DEMANGLE_NORMAL);
	require(normal && op_starts_with(normal, "f(std::allocator<std::allocator<"));
	assert_smart(op_buffer_text(&symbol), normal);
}

static long open_brackets(const char *name)
{
	long count = 0;
	for (; *name; name++)
		count += !!strchr("<({", *name) - !!strchr(">)}", *name);
	return count;
}

static void a_mutated_name_shrinks_and_keeps_its_brackets(void **state OP_UNUSED)
{
	uint64_t seed = 1;
	size_t shortened = 0;
	for (int round = 0; round < 5000; round++) {
		size_t twin = next_random(&seed) % OP_COUNT(twins);
		OP_AUTO_FREE char *symbol = strdup(round % 2 ? twins[twin].gnu : twins[twin].llvm);
		require(symbol);
		size_t length = strlen(symbol);
		const char letters[] = "IEJKPRSN_ic019<>(), .@\1\2\3";
		for (int edits = 1 + round % 3; edits; edits--) {
			size_t at = next_random(&seed) % length;
			symbol[at] = letters[next_random(&seed) % sizeof(letters)];
		}
		OP_AUTO_FREE char *normal = op_demangle(symbol, OP_DEMANGLE_NORMAL);
		OP_AUTO_FREE char *smart = op_demangle(symbol, OP_DEMANGLE_SMART);
		OP_AUTO_FREE char *bare = op_demangle_bare(symbol, OP_DEMANGLE_SMART);
		require(normal && smart && bare);
		assert_true(strlen(smart) <= strlen(normal));
		if (!strpbrk(symbol, "<>()"))
			assert_int_equal(open_brackets(smart), open_brackets(normal));
		shortened += strlen(smart) < strlen(normal);
	}
	assert_true(shortened > 500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(normal_names_lose_only_their_version),
		cmocka_unit_test(java_signatures_are_decoded),
		cmocka_unit_test(both_libraries_give_the_types_of_the_source),
		cmocka_unit_test(smart_names_keep_what_is_not_the_librarys),
		cmocka_unit_test(constructors_are_renamed_with_their_class),
		cmocka_unit_test(an_iterator_of_two_containers_is_not_guessed),
		cmocka_unit_test(bare_names_are_as_typed),
		cmocka_unit_test(clone_suffixes_go_and_other_dots_stay),
		cmocka_unit_test(a_function_pairs_with_itself_alone),
		cmocka_unit_test(a_symbol_that_stands_for_gigabytes_stays_mangled),
		cmocka_unit_test(templates_nested_too_deep_print_as_normal),
		cmocka_unit_test(a_mutated_name_shrinks_and_keeps_its_brackets),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
