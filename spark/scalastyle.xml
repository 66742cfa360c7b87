<scalastyle>
  <name>farro</name>
  <check level="error" enabled="true" class="org.scalastyle.file.FileLengthChecker">
    <parameters><parameter name="maxFileLength">400</parameter></parameters>
  </check>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.MethodLengthChecker">
    <parameters><parameter name="maxLength">70</parameter></parameters>
  </check>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.PublicMethodsHaveTypeChecker"/>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.ClassNamesChecker">
    <parameters><parameter name="regex">^[A-Z][A-Za-z0-9]*$</parameter></parameters>
  </check>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.ObjectNamesChecker">
    <parameters><parameter name="regex">^[A-Z][A-Za-z0-9]*$</parameter></parameters>
  </check>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.EqualsHashCodeChecker"/>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.CovariantEqualsChecker"/>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.NoFinalizeChecker"/>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.NotImplementedErrorUsage"/>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.ReturnChecker"/>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.SimplifyBooleanExpressionChecker"/>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.StructuralTypeChecker"/>
  <check level="error" enabled="true" class="org.scalastyle.scalariform.UppercaseLChecker"/>
</scalastyle>
