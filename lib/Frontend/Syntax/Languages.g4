// The start rules of the four languages.
//
// The grammar must stay LL(1): ANTLR then generates plain switches, and never
// runs its adaptive prediction, whose warm-up would outlast most jobs. Tokens
// come from Parser.cpp, which makes a word a keyword only where a rule here
// expects it. Node.def says which rules become nodes of the syntax tree.

grammar Languages;

options { superClass = ParserBase; }

import Common, Scenario, System, Guarded, Regular, Model, Machine;

tokens {
  NAME,
  INTEGER,
  STRING,
  RECORD, // a '{' that a name and a ':' follow
  GROUP,  // a '(' in a production that does not start arguments
  LINK    // '-['
}

@parser::postinclude {
#include "ParserBase.h"
}

file : (declaration | ';')* EOF;
grammarFile : (declaration | systemMember | production | ';')* EOF;
definition : expr EOF;

declaration
  : importDecl | constDecl | typeDecl | fnDecl | eventDecl | messageDecl
  | peerDecl | signalDecl | letDecl | ghostDecl | ruleDecl | patternDecl
  | protocolDecl | compositionDecl | grammarDecl | modelDecl | machineDecl
  ;
